openapi: 3.0.3
info:
  title: Quipu
  version: "1"
  description: A replicated shared log. Any node answers any request. http.md explains the API.
  license: {name: Apache-2.0}
servers:
  - url: http://127.0.0.1:7400

paths:
  /v1/books/{book}/records:
    post:
      operationId: appendRecord
      summary: Append one record
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/tags"
        - $ref: "#/components/parameters/if_last"
        - $ref: "#/components/parameters/if_tag"
        - $ref: "#/components/parameters/deadline"
        - $ref: "#/components/parameters/Idempotency-Key"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/octet-stream:
            schema: {$ref: "#/components/schemas/Bytes"}
      responses:
        "201":
          description: The record is durable
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
            Location: {schema: {type: string}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: readRecords
      summary: Read a range of records, or subscribe to it
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/reverse"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/Last-Event-ID"
        - $ref: "#/components/parameters/consistency"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: A page, or events if the Accept header asks for them
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Page"}
            text/event-stream:
              schema: {$ref: "#/components/schemas/Events"}
        default: {$ref: "#/components/responses/Error"}

  /v1/append:
    post:
      operationId: appendEntry
      summary: Append several records, all or none
      description: If the books span colors, there can be no guards and no deadline. See colors.md.
      parameters:
        - $ref: "#/components/parameters/Idempotency-Key"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Entry"}
      responses:
        "201":
          description: The records are durable
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/EntryReceipt"}
        default: {$ref: "#/components/responses/Error"}

  /v1/colors/{color}/records:
    get:
      operationId: readColor
      summary: Read the records of all of a color's books, or subscribe to them
      parameters:
        - $ref: "#/components/parameters/color"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/reverse"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/Last-Event-ID"
        - $ref: "#/components/parameters/consistency"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: A page, or events if the Accept header asks for them
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Page"}
            text/event-stream:
              schema: {$ref: "#/components/schemas/Events"}
        default: {$ref: "#/components/responses/Error"}

  /v1/books/{book}/records/{seq}:
    get:
      operationId: getRecord
      summary: Read one record
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/seq"
        - $ref: "#/components/parameters/consistency"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: The record's bytes
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/octet-stream:
              schema: {$ref: "#/components/schemas/Bytes"}
        default: {$ref: "#/components/responses/Error"}

  /v1/books/{book}/records/{seq}/aux:
    get:
      operationId: getAux
      summary: Read a record's auxiliary data
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/seq"
        - $ref: "#/components/parameters/consistency"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: The value, if it is still kept
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/octet-stream:
              schema: {$ref: "#/components/schemas/Bytes"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: setAux
      summary: Set a record's auxiliary data
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/seq"
        - $ref: "#/components/parameters/Idempotency-Key"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/octet-stream:
            schema: {$ref: "#/components/schemas/Bytes"}
      responses:
        "200":
          description: Done
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Empty"}
        default: {$ref: "#/components/responses/Error"}

  /v1/books/{book}/tail:
    get:
      operationId: getTail
      summary: Read the last record of a book or tag
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/consistency"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: The record
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Record"}
        default: {$ref: "#/components/responses/Error"}

  /v1/books/{book}/trim:
    post:
      operationId: trimBook
      summary: Drop the early records of a book or tag
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/before"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/Idempotency-Key"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: Done
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Error"}

  /v1/books/{book}/retention:
    get:
      operationId: getRetention
      summary: Read a book's retention
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/consistency"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: The limits
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Retention"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: setRetention
      summary: Replace a book's retention
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/Idempotency-Key"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Retention"}
      responses:
        "200":
          description: Done
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: clearRetention
      summary: Keep all of a book's records
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/Idempotency-Key"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: Done
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Error"}

  /v1/books/{book}:
    delete:
      operationId: deleteBook
      summary: Delete a book
      parameters:
        - $ref: "#/components/parameters/book"
        - $ref: "#/components/parameters/Idempotency-Key"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: Done
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Error"}

  /v1/books:
    get:
      operationId: listBooks
      summary: List a color's books by name
      parameters:
        - $ref: "#/components/parameters/in_color"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/consistency"
        - $ref: "#/components/parameters/Quipu-Ticket"
        - $ref: "#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: A page of books
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Books"}
        default: {$ref: "#/components/responses/Error"}

  /v1/cluster:
    get:
      operationId: getStatus
      summary: Describe the cluster
      responses:
        "200":
          description: As the answering node sees it
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Error"}

  /v1/cluster/apply:
    post:
      operationId: applyConfig
      summary: Change the cluster to match a cluster.toml
      parameters:
        - $ref: "#/components/parameters/dry_run"
      requestBody:
        content:
          application/toml:
            schema: {$ref: "#/components/schemas/Text"}
      responses:
        "200":
          description: The plan, which is agreed unless this was a dry run
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Plan"}
        default: {$ref: "#/components/responses/Error"}

  /v1/actors:
    get:
      operationId: listActors
      summary: List every actor in the cluster
      responses:
        "200":
          description: The actors
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Actors"}
        default: {$ref: "#/components/responses/Error"}

  /v1/actors/{path}:
    get:
      operationId: getActor
      summary: Inspect one actor
      parameters:
        - $ref: "#/components/parameters/path"
      responses:
        "200":
          description: The actor
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Actor"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: crashActor
      summary: Crash an actor, for a drill
      parameters:
        - $ref: "#/components/parameters/path"
        - $ref: "#/components/parameters/action"
      responses:
        "200":
          description: The actor has been told to crash
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Crash"}
        default: {$ref: "#/components/responses/Error"}

  /v1/nodes/{node}/drain:
    post:
      operationId: drainNode
      summary: Move work off a node; repeat until it is safe to stop
      parameters:
        - $ref: "#/components/parameters/node"
      responses:
        "200":
          description: How far the drain has come
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Drain"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: cancelDrain
      summary: Let a draining node take work again
      parameters:
        - $ref: "#/components/parameters/node"
      responses:
        "200":
          description: Done
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Drain"}
        default: {$ref: "#/components/responses/Error"}

  /v1/nodes/{node}/lose-disk:
    post:
      operationId: loseDisk
      summary: Declare the disk of a node that is down lost
      parameters:
        - $ref: "#/components/parameters/node"
      responses:
        "200":
          description: Agreed
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/LostDisk"}
        default: {$ref: "#/components/responses/Error"}

  /v1/colors/{color}/swap:
    post:
      operationId: swapSequencer
      summary: Move a color's first sequencer, or one of its tree nodes
      parameters:
        - $ref: "#/components/parameters/color"
        - $ref: "#/components/parameters/to_node"
        - $ref: "#/components/parameters/tree_node"
      responses:
        "200":
          description: The new term has begun
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Reconfiguration"}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process is alive
      responses:
        "200":
          description: It is
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        default: {$ref: "#/components/responses/Error"}

  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the node can serve reads and writes
      responses:
        "200":
          description: It can
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Readiness"}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      operationId: getMetrics
      summary: The node's metrics
      responses:
        "200":
          description: Prometheus's text format
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            text/plain:
              schema: {$ref: "#/components/schemas/Text"}
        default: {$ref: "#/components/responses/Error"}

  /:
    get:
      operationId: getIndex
      summary: The version and the routes
      responses:
        "200":
          description: The index
          headers:
            Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Index"}
        default: {$ref: "#/components/responses/Error"}

components:
  parameters:
    book:
      name: book
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Book"}
    seq:
      name: seq
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Seqnum"}
    node:
      name: node
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Name"}
    color:
      name: color
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Name"}
    path:
      name: path
      in: path
      required: true
      description: Such as main/sequencer/0. Its slashes may be percent-encoded or not.
      schema: {type: string}
    tags:
      name: tag
      in: query
      schema: {type: array, maxItems: 64, items: {$ref: "#/components/schemas/Label"}}
    tag:
      name: tag
      in: query
      description: One sub-stream, in place of the whole book.
      schema: {$ref: "#/components/schemas/Label"}
    if_last:
      name: if_last
      in: query
      description: The last record of the tag, or of the book if there is no tag. 0 means none.
      schema: {$ref: "#/components/schemas/Seqnum"}
    if_tag:
      name: if_tag
      in: query
      description: Which of several tags if_last guards.
      schema: {$ref: "#/components/schemas/Label"}
    deadline:
      name: deadline
      in: query
      description: The append is void if it is ordered after this log time.
      schema: {$ref: "#/components/schemas/Time"}
    from:
      name: from
      in: query
      description: Inclusive. By default the first live record, or the last in reverse.
      schema: {$ref: "#/components/schemas/Seqnum"}
    to:
      name: to
      in: query
      description: Inclusive, in the direction of the read.
      schema: {$ref: "#/components/schemas/Seqnum"}
    limit:
      name: limit
      in: query
      description: By default 100, or none for a stream of events.
      schema: {type: integer, minimum: 1, maximum: 4294967295}
    reverse:
      name: reverse
      in: query
      schema: {type: boolean, default: false}
    wait:
      name: wait
      in: query
      description: How long a forward read waits for a record, up to 5m.
      schema: {$ref: "#/components/schemas/Duration"}
    before:
      name: before
      in: query
      required: true
      description: The first seqnum to keep.
      schema: {$ref: "#/components/schemas/Seqnum"}
    in_color:
      name: color
      in: query
      description: By default main.
      schema: {$ref: "#/components/schemas/Name"}
    after:
      name: after
      in: query
      description: Lists the books whose names sort after this one.
      schema: {$ref: "#/components/schemas/Name"}
    consistency:
      name: consistency
      in: query
      description: Overrides Quipu-Ticket and Quipu-Session.
      schema: {type: string, enum: [latest, stale]}
    dry_run:
      name: dry_run
      in: query
      schema: {type: boolean, default: false}
    action:
      name: action
      in: query
      required: true
      schema: {type: string, enum: [crash]}
    to_node:
      name: to
      in: query
      description: The node to move it to.
      schema: {$ref: "#/components/schemas/Name"}
    tree_node:
      name: tree_node
      in: query
      description: The tree node to move, instead of the sequencer.
      schema: {type: string}
    Idempotency-Key:
      name: Idempotency-Key
      in: header
      description: A repeat within 24 hours returns the first outcome, or 422 if it differs.
      schema: {$ref: "#/components/schemas/Label"}
    Quipu-Ticket:
      name: Quipu-Ticket
      in: header
      description: From an earlier reply. A read reflects it, and this reply's Ticket covers it.
      schema: {type: string}
    Quipu-Session:
      name: Quipu-Session
      in: header
      description: A read reflects all of the named session's writes.
      schema: {$ref: "#/components/schemas/Label"}
    Last-Event-ID:
      name: Last-Event-ID
      in: header
      description: Resumes a stream of events after this record.
      schema: {$ref: "#/components/schemas/Seqnum"}

  headers:
    Quipu-Ticket:
      description: Covers what the request wrote or read, and the Ticket that it was sent.
      schema: {type: string}

  responses:
    Error:
      description: >-
        400 and 405 invalid, 403 and 409 refused, 404 absent, 410 trimmed, 412 condition_failed or
        deadline_passed, 413 too_large, 422 key_reused, 429 overloaded, 503 unavailable or no_space
        (nothing was written), 504 outcome_unknown (repeat with the same Idempotency-Key).
      headers:
        Quipu-Ticket: {$ref: "#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}

  schemas:
    Name: {type: string, pattern: "^[A-Za-z0-9._-]{1,128}$"}
    Book: {type: string, pattern: "^[A-Za-z0-9._-]{1,128}(@[A-Za-z0-9._-]{1,128})?$"}
    Label: {type: string, minLength: 1, maxLength: 512, description: Up to 512 bytes of UTF-8.}
    Seqnum: {type: string, pattern: "^[0-9]+$", example: "4294967298"}
    Time: {type: string, format: date-time}
    Duration: {type: string, example: 30s}
    Bytes: {type: string, format: binary, maxLength: 1048576}
    Text: {type: string}
    Empty: {type: object}
    Events:
      type: string
      description: >-
        Each event has a seqnum as its id and a Record as its data. An event named error has an Error
        as its data, and ends the stream.
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        last: {$ref: "#/components/schemas/Seqnum"}
    Receipt:
      type: object
      required: [seq, time]
      properties:
        seq: {$ref: "#/components/schemas/Seqnum"}
        time: {$ref: "#/components/schemas/Time"}
    NewRecord:
      type: object
      required: [book]
      additionalProperties: false
      properties:
        book: {$ref: "#/components/schemas/Book"}
        tags: {type: array, items: {$ref: "#/components/schemas/Label"}}
        data: {type: string}
        data_base64: {type: string, format: byte}
    Guard:
      type: object
      required: [book, last]
      additionalProperties: false
      properties:
        book: {$ref: "#/components/schemas/Book"}
        tag: {$ref: "#/components/schemas/Label"}
        last: {$ref: "#/components/schemas/Seqnum"}
    Entry:
      type: object
      required: [records]
      additionalProperties: false
      properties:
        records: {type: array, items: {$ref: "#/components/schemas/NewRecord"}}
        guards: {type: array, items: {$ref: "#/components/schemas/Guard"}}
        deadline: {$ref: "#/components/schemas/Time"}
    EntryReceipt:
      type: object
      required: [seqs, time]
      properties:
        seqs: {type: array, items: {$ref: "#/components/schemas/Seqnum"}}
        time: {$ref: "#/components/schemas/Time"}
    Record:
      type: object
      required: [seq, time, tags]
      properties:
        seq: {$ref: "#/components/schemas/Seqnum"}
        time: {$ref: "#/components/schemas/Time"}
        book: {type: string, description: In a read of a whole color.}
        tags: {type: array, items: {$ref: "#/components/schemas/Label"}}
        data: {type: string, description: If the bytes are UTF-8.}
        data_base64: {type: string, format: byte, description: If they are not.}
    Page:
      type: object
      required: [records, next]
      properties:
        records: {type: array, items: {$ref: "#/components/schemas/Record"}}
        next: {type: string, nullable: true, description: The from that continues the read.}
    Retention:
      type: object
      additionalProperties: false
      properties:
        max_age: {type: string, nullable: true, example: 7d}
        max_bytes: {type: integer, format: int64, minimum: 1, nullable: true}
    BookInfo:
      type: object
      required: [name, last, max_age, max_bytes]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        last: {$ref: "#/components/schemas/Seqnum"}
        max_age: {type: string, nullable: true}
        max_bytes: {type: integer, format: int64, nullable: true}
    Books:
      type: object
      required: [books, next]
      properties:
        books: {type: array, items: {$ref: "#/components/schemas/BookInfo"}}
        next: {type: string, nullable: true, description: The after that continues the list.}
    Node:
      type: object
      required: [name, up]
      properties:
        name: {type: string}
        up: {type: boolean}
        http: {type: string}
        zone: {type: string}
        roles: {type: array, items: {type: string, enum: [sequencer, storage, engine]}}
        voter: {type: boolean}
        disk: {type: string, enum: [good, low, failed, stalled, unknown]}
        state: {type: string, enum: [member, joining, draining, leaving]}
    Shard:
      type: object
      required: [engine, replicas]
      properties:
        engine: {type: string}
        replicas: {type: array, items: {type: string}}
    Color:
      type: object
      required: [name, order, term, sequencer, copies]
      properties:
        name: {type: string}
        order: {type: string, enum: [tree, metalog]}
        owner: {type: string, description: A tree node.}
        closing: {type: boolean, description: It is being removed.}
        term: {type: integer}
        sequencer: {type: string, nullable: true}
        copies: {type: integer, description: The fewest good copies of any of its data or index.}
        wanted_copies: {type: integer}
        min_copies: {type: integer}
        failures_tolerated: {type: integer}
        waiting_for: {type: string, nullable: true}
        sequencers: {type: array, items: {type: string}}
        engines: {type: array, items: {type: string}}
        steward: {type: string, nullable: true}
        shards: {type: array, items: {$ref: "#/components/schemas/Shard"}}
        tree:
          type: array
          description: In tree order, the owner and the tree nodes below it, and where each runs.
          items:
            type: object
            properties:
              name: {type: string}
              node: {type: string}
    Reconfiguration:
      type: object
      required: [color, term, cause]
      properties:
        color: {type: string}
        term: {type: integer}
        sequencer: {type: string, nullable: true}
        cause: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        seal_us: {type: integer, nullable: true}
        copy_us: {type: integer, nullable: true}
        agree_us: {type: integer, nullable: true}
        duration_us: {type: integer}
    Status:
      type: object
      required: [name, node, layout, settled, nodes, colors]
      properties:
        name: {type: string}
        node: {type: string}
        layout: {type: integer}
        settled: {type: boolean}
        pending: {type: array, items: {type: string}}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        tree:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              parent: {type: string, nullable: true}
              nodes: {type: array, items: {type: string}}
        colors: {type: array, items: {$ref: "#/components/schemas/Color"}}
        reconfigurations: {type: array, items: {$ref: "#/components/schemas/Reconfiguration"}}
    Plan:
      type: object
      required: [plan, layout]
      properties:
        plan: {type: array, items: {type: string}}
        layout: {type: integer}
    Actor:
      type: object
      required: [path, role, node, reachable]
      properties:
        path: {type: string}
        role: {type: string}
        node: {type: string}
        color: {type: string, nullable: true}
        term: {type: integer, nullable: true}
        restarts: {type: integer}
        reachable: {type: boolean}
        mailbox: {type: integer, nullable: true}
        state: {type: object, nullable: true}
    Actors:
      type: object
      required: [actors]
      properties:
        actors: {type: array, items: {$ref: "#/components/schemas/Actor"}}
    Crash:
      type: object
      required: [path]
      properties:
        path: {type: string}
    Drain:
      type: object
      required: [node, safe_to_stop]
      properties:
        node: {type: string}
        safe_to_stop: {type: boolean}
        waiting_for: {type: string, nullable: true}
    LostDisk:
      type: object
      required: [node]
      properties:
        node: {type: string}
    Health:
      type: object
      required: [alive]
      properties:
        alive: {type: boolean}
    Readiness:
      type: object
      required: [ready]
      properties:
        ready: {type: boolean}
    Route:
      type: object
      required: [method, path, parameters]
      properties:
        method: {type: string}
        path: {type: string}
        parameters: {type: string, description: Names with spaces between them.}
    Index:
      type: object
      required: [name, version, routes]
      properties:
        name: {type: string}
        version: {type: string}
        routes: {type: array, items: {$ref: "#/components/schemas/Route"}}
