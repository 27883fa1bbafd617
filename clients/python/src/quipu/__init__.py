"""Books, stores, queues and workflows on Quipu, blocking and with asyncio."""

from .access import Appended, BookInfo, Context, Guard, NewRecord
from .book import Book, LogRecord, Receipt, RecordPage, Retention
from .client import AsyncQuipu, Quipu
from .drivers import Async, Blocking
from .errors import QuipuError, Terminal
from .exact_json import parse_json, stringify_json
from .flows.definition import Flow, flow
from .flows.handlers import AsgiHandler, LambdaHandler
from .flows.operations import FlowOperations, FlowQueue, FlowStore
from .flows.runs import (
    EndpointSettings,
    FlowSettings,
    ListedRun,
    Run,
    RunError,
    RunParent,
    RunProblem,
    Runs,
    RunStep,
)
from .flows.step import Retry, StepInfo
from .flows.worker import Worker
from .flows.workflow import AsyncFlowContext, FlowContext
from .queue import (
    ClaimedMessage,
    DeadLetter,
    Message,
    NewMessage,
    Queue,
    QueueSettings,
    QueueStatus,
    Settlement,
)
from .spelling import Data, Duration
from .store import (
    Change,
    JsonPatch,
    ObjectPage,
    Store,
    StoredObject,
    StoreSettings,
    Version,
    VersionPage,
)
from .transaction import (
    SeenObject,
    SeenPage,
    Transaction,
    TransactionBook,
    TransactionQueue,
    TransactionStore,
)

__all__ = [
    "Appended",
    "AsgiHandler",
    "Async",
    "AsyncFlowContext",
    "AsyncQuipu",
    "Blocking",
    "Book",
    "BookInfo",
    "Change",
    "ClaimedMessage",
    "Context",
    "Data",
    "DeadLetter",
    "Duration",
    "EndpointSettings",
    "Flow",
    "FlowContext",
    "FlowOperations",
    "FlowQueue",
    "FlowSettings",
    "FlowStore",
    "Guard",
    "JsonPatch",
    "LambdaHandler",
    "ListedRun",
    "LogRecord",
    "Message",
    "NewMessage",
    "NewRecord",
    "ObjectPage",
    "Queue",
    "QueueSettings",
    "QueueStatus",
    "Quipu",
    "QuipuError",
    "Receipt",
    "RecordPage",
    "Retention",
    "Retry",
    "Run",
    "RunError",
    "RunParent",
    "RunProblem",
    "RunStep",
    "Runs",
    "SeenObject",
    "SeenPage",
    "Settlement",
    "StepInfo",
    "Store",
    "StoreSettings",
    "StoredObject",
    "Terminal",
    "Transaction",
    "TransactionBook",
    "TransactionQueue",
    "TransactionStore",
    "Version",
    "VersionPage",
    "Worker",
    "flow",
    "parse_json",
    "stringify_json",
]
