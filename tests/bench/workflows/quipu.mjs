// Runs the workflow for the Quipu node whose URL is given.
import { flow, Quipu } from "quipu";
import { threeSteps } from "./steps.mjs";

const bench = flow("bench", (ctx, size) => threeSteps((name, body) => ctx.step(name, body), size));
new Quipu({ url: process.argv[2] }).work([bench]);
