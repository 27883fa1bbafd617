export type { Access, BookInfo, EntryOptions, Guard, NewRecord } from "./access.js";
export type { AppendOptions, Book, Retention } from "./book.js";
export type { ReadOptions, RequestOptions, WriteOptions } from "./channel.js";
export { type ClientOptions, Quipu } from "./client.js";
export type { Context } from "./context.js";
export { QuipuError, Terminal } from "./errors.js";
export type {
  Body,
  Flow,
  FlowContext,
  FlowOperations,
  FlowOptions,
  FlowQueue,
  FlowStore,
  Retry,
  StepInfo,
} from "./flow/definition.js";
export { flow } from "./flow/definition.js";
export type { HandlerOptions, LambdaEvent, LambdaResult } from "./flow/handler.js";
export { fetchHandler, lambdaHandler } from "./flow/handler.js";
export type {
  EndpointSettings,
  FlowSettings,
  Run,
  RunProblem,
  RunStatus,
  RunStep,
  Runs,
  StartOptions,
} from "./flow/runs.js";
export { RunError } from "./flow/runs.js";
export type { Worker, WorkerOptions } from "./flow/worker.js";
export { Decimal, parseJson, stringifyJson } from "./json.js";
export type { Data, Payload } from "./payload.js";
export type {
  ClaimOptions,
  ClaimedMessage,
  Message,
  NewMessage,
  PushOptions,
  Queue,
  QueueSettings,
  QueueStatus,
  Settlement,
} from "./queue.js";
export type { LogRecord, Range, Receipt, RecordPage, Records } from "./records.js";
export type { Duration, Seqnum, Time } from "./spelling.js";
export type {
  Change,
  Conditions,
  JsonPatch,
  Listing,
  MergePatch,
  ObjectPage,
  PatchOptions,
  SnapshotOptions,
  Store,
  StoreSettings,
  StoreStatus,
  StoredObject,
  Version,
} from "./store.js";
export type {
  SeenObject,
  Transaction,
  TransactionOptions,
  TransactionStore,
} from "./transaction.js";
