openapi: 3.0.3
info:
  title: Quipu queues
  version: "1"
  description: Queues with leases, on the shared log. queue.md explains the API.
  license: {name: Apache-2.0}
servers:
  - url: http://127.0.0.1:7400

paths:
  /v1/queues:
    get:
      operationId: listQueues
      summary: List a color's queues by name
      parameters:
        - $ref: "log.yaml#/components/parameters/in_color"
        - $ref: "#/components/parameters/after"
        - $ref: "log.yaml#/components/parameters/limit"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: A page of queues
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Queues"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}:
    get:
      operationId: describeQueue
      summary: Count a queue's messages
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: A queue that was never written is empty
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    delete:
      operationId: purgeQueue
      summary: Delete a queue's messages, leases and settings
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: The queue is as if it had never been written
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Purged"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}/messages:
    post:
      operationId: pushMessage
      summary: Push one message
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/delay"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/octet-stream:
            schema: {$ref: "log.yaml#/components/schemas/Bytes"}
      responses:
        "201":
          description: The message is durable
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pushed"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    get:
      operationId: peekMessages
      summary: Look at the messages that the next claim would get
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/max"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: They have no receipts
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Messages"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}/batches:
    post:
      operationId: pushBatch
      summary: Push several messages, all or none
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Batch"}
      responses:
        "201":
          description: The messages are durable
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PushedBatch"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}/claims:
    post:
      operationId: claimMessages
      summary: Lease ready messages
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/max"
        - $ref: "#/components/parameters/lease"
        - $ref: "#/components/parameters/wait"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: Empty only if no message was ready
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Messages"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}/acks:
    post:
      operationId: ackMessages
      summary: Finish messages
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Ack"}
      responses:
        "200":
          description: A result for each receipt, in the order sent
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Results"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}/extensions:
    post:
      operationId: extendLeases
      summary: Renew leases
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Extension"}
      responses:
        "200":
          description: A result for each receipt, in the order sent
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Results"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}/rejections:
    post:
      operationId: rejectMessages
      summary: End attempts as failed
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Rejection"}
      responses:
        "200":
          description: A result for each receipt, in the order sent
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Results"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}/redrive:
    post:
      operationId: redriveMessages
      summary: Move the ready messages out of a dead-letter queue
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/most"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: Each message moved atomically
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Redriven"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/queues/{queue}/settings:
    get:
      operationId: getQueueSettings
      summary: Read a queue's settings
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: The settings in force
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Settings"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    put:
      operationId: setQueueSettings
      summary: Replace all of a queue's settings
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Settings"}
      responses:
        "200":
          description: The settings now in force
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Settings"}
        default: {$ref: "log.yaml#/components/responses/Error"}

components:
  parameters:
    queue:
      name: queue
      in: path
      required: true
      schema: {$ref: "log.yaml#/components/schemas/Book"}
    after:
      name: after
      in: query
      description: Lists the queues whose names sort after this one.
      schema: {$ref: "log.yaml#/components/schemas/Name"}
    key:
      name: key
      in: query
      description: Picks the shard.
      schema: {$ref: "log.yaml#/components/schemas/Label"}
    delay:
      name: delay
      in: query
      description: Until the message is ready, up to 365d.
      schema: {$ref: "log.yaml#/components/schemas/Duration"}
    max:
      name: max
      in: query
      schema: {type: integer, minimum: 1, maximum: 1000, default: 1}
    lease:
      name: lease
      in: query
      description: Above 0 and up to 365d; 30s by default.
      schema: {$ref: "log.yaml#/components/schemas/Duration"}
    wait:
      name: wait
      in: query
      description: How long to wait for the first message, up to 5m.
      schema: {$ref: "log.yaml#/components/schemas/Duration"}
    to:
      name: to
      in: query
      description: A queue of the same color. By default, the one that each message died in.
      schema: {$ref: "log.yaml#/components/schemas/Name"}
    most:
      name: max
      in: query
      description: By default, all that are ready when the redrive begins.
      schema: {type: integer, minimum: 1}

  schemas:
    Receipts: {type: array, maxItems: 1000, items: {type: string}}
    Reason: {type: string, maxLength: 512}
    Pushed:
      type: object
      required: [id]
      properties:
        id: {$ref: "log.yaml#/components/schemas/Seqnum"}
    NewMessage:
      type: object
      additionalProperties: false
      properties:
        data: {type: string}
        data_base64: {type: string, format: byte}
        key: {$ref: "log.yaml#/components/schemas/Label"}
        delay: {$ref: "log.yaml#/components/schemas/Duration"}
    Batch:
      type: object
      additionalProperties: false
      required: [messages]
      properties:
        messages: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/NewMessage"}}
    PushedBatch:
      type: object
      required: [ids]
      properties:
        ids: {type: array, items: {$ref: "log.yaml#/components/schemas/Seqnum"}}
    Message:
      type: object
      required: [id, time, attempt, shard, ticket]
      properties:
        id: {$ref: "log.yaml#/components/schemas/Seqnum"}
        time: {$ref: "log.yaml#/components/schemas/Time"}
        receipt: {type: string}
        lease_end: {$ref: "log.yaml#/components/schemas/Time"}
        attempt: {type: integer}
        shard: {type: integer}
        ticket: {type: string, description: "The producer's, joined with the push's position."}
        key: {$ref: "log.yaml#/components/schemas/Label"}
        reason: {$ref: "#/components/schemas/Reason"}
        data: {type: string}
        data_base64: {type: string, format: byte, description: For bytes that are not UTF-8.}
        dead_letter:
          type: object
          required: [queue, id, attempts, reason]
          properties:
            queue: {$ref: "log.yaml#/components/schemas/Name"}
            id: {$ref: "log.yaml#/components/schemas/Seqnum"}
            attempts: {type: integer}
            reason: {$ref: "#/components/schemas/Reason"}
    Messages:
      type: object
      required: [messages]
      properties:
        messages: {type: array, items: {$ref: "#/components/schemas/Message"}}
    Ack:
      type: object
      additionalProperties: false
      required: [receipts]
      properties:
        receipts: {$ref: "#/components/schemas/Receipts"}
    Extension:
      type: object
      additionalProperties: false
      required: [receipts, lease]
      properties:
        receipts: {$ref: "#/components/schemas/Receipts"}
        lease: {$ref: "log.yaml#/components/schemas/Duration"}
    Rejection:
      type: object
      additionalProperties: false
      required: [receipts]
      properties:
        receipts: {$ref: "#/components/schemas/Receipts"}
        delay: {$ref: "log.yaml#/components/schemas/Duration"}
        reason: {$ref: "#/components/schemas/Reason"}
    Results:
      type: object
      required: [results]
      properties:
        results:
          type: array
          items:
            type: object
            required: [receipt, ok]
            properties:
              receipt: {type: string}
              ok: {type: boolean}
              code: {type: string, enum: [stale]}
              message: {type: string}
    Redriven:
      type: object
      required: [moved]
      properties:
        moved: {type: integer}
    Purged:
      type: object
      required: [seq]
      properties:
        seq: {$ref: "log.yaml#/components/schemas/Seqnum"}
    Queues:
      type: object
      required: [queues, next]
      properties:
        queues:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: {$ref: "log.yaml#/components/schemas/Name"}
        next: {type: string, nullable: true, description: The after that continues the list.}
    Settings:
      type: object
      additionalProperties: false
      properties:
        shards: {type: integer, minimum: 1, maximum: 16, default: 1}
        max_attempts: {type: integer, minimum: 1, nullable: true}
        backoff: {$ref: "log.yaml#/components/schemas/Duration"}
        max_backoff: {$ref: "log.yaml#/components/schemas/Duration"}
        dead_letter: {$ref: "log.yaml#/components/schemas/Name"}
    Status:
      type: object
      required: [depth, ready, delayed, leased, oldest_age_ms, settings]
      properties:
        depth: {type: integer}
        ready: {type: integer}
        delayed: {type: integer}
        leased: {type: integer}
        oldest_age_ms: {type: integer, nullable: true}
        settings: {$ref: "#/components/schemas/Settings"}
