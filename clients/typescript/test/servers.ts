// HTTP servers on loopback that tests put beside the cluster.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

import { fetchHandler, type Flow, type HandlerOptions, lambdaHandler } from "quipu";

export interface Received {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: Buffer;
}

/** Gives the reply, or nothing to break the connection. */
export type Responder = (request: Received) => Promise<Response | undefined>;

async function answer(responder: Responder, request: IncomingMessage, response: ServerResponse) {
  const { method = "GET", url = "/" } = request;
  const headers = request.headers as Record<string, string>;
  const reply = await responder({ method, url, headers, body: await buffer(request) });
  if (!reply) throw new Error("no reply");
  const body = Buffer.from(await reply.arrayBuffer());
  response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(body);
}

/** Serves until the process ends, without keeping it alive. Gives the URL. */
export async function serve(responder: Responder): Promise<string> {
  const server = createServer((request, response) => {
    answer(responder, request, response).catch(() => response.destroy());
  });
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Passes a request on to a node. */
export function forward(node: string, { method, url, headers, body }: Received): Promise<Response> {
  return fetch(node + url, { method, headers, body: body.length > 0 ? body : null });
}

export type Platform = (flows: Flow[], options: HandlerOptions) => Responder;

/** Each kind of handler, called as its platform would call it. */
export const platforms = {
  fetch: (flows, options): Responder => {
    const handler = fetchHandler(flows, options);
    return ({ url, ...init }) => handler(new Request(`http://127.0.0.1${url}`, init));
  },
  lambda: (flows, options): Responder => {
    const handler = lambdaHandler(flows, options);
    return async ({ headers, body }) => {
      const result = await handler({
        headers,
        body: body.toString("base64"),
        isBase64Encoded: true,
      });
      return new Response(result.body, { status: result.statusCode, headers: result.headers });
    };
  },
} satisfies Record<string, Platform>;

export const secret = "sixteen bytes at least: é";
