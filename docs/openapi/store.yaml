openapi: 3.0.3
info:
  title: Quipu stores
  version: "1"
  description: JSON objects and transactions. store.md explains the API.
  license: {name: Apache-2.0}
servers:
  - url: http://127.0.0.1:7400

paths:
  /v1/stores:
    get:
      operationId: listStores
      summary: List a color's stores by name
      parameters:
        - $ref: "log.yaml#/components/parameters/in_color"
        - $ref: "log.yaml#/components/parameters/after"
        - $ref: "log.yaml#/components/parameters/limit"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200":
          description: A page of up to 1,000 stores
          headers:
            Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stores"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/stores/{store}/objects/{key}:
    get:
      operationId: getObject
      summary: Read an object
      parameters:
        - $ref: "#/components/parameters/store"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/at_time"
        - $ref: "#/components/parameters/If-Match"
        - $ref: "#/components/parameters/If-None-Match"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Document"}
        "304": {$ref: "#/components/responses/Unchanged"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    put:
      operationId: putObject
      summary: Store an object
      parameters:
        - $ref: "#/components/parameters/store"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/If-Match"
        - $ref: "#/components/parameters/If-None-Match"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Document"}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        "201": {$ref: "#/components/responses/Written"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    patch:
      operationId: patchObject
      summary: Change an object, and return the new document
      parameters:
        - $ref: "#/components/parameters/store"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/If-Match"
        - $ref: "#/components/parameters/If-None-Match"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "#/components/parameters/create"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json-patch+json:
            schema: {$ref: "#/components/schemas/JsonPatch"}
          application/merge-patch+json:
            schema: {$ref: "#/components/schemas/Document"}
      responses:
        "200": {$ref: "#/components/responses/Document"}
        "204": {$ref: "#/components/responses/Forgotten"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    delete:
      operationId: deleteObject
      summary: Delete an object
      parameters:
        - $ref: "#/components/parameters/store"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/If-Match"
        - $ref: "#/components/parameters/If-None-Match"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/stores/{store}/objects/{key}/versions:
    get:
      operationId: readVersions
      summary: Read an object's versions, or watch it
      parameters:
        - $ref: "#/components/parameters/store"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/after_version"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/wait"
        - $ref: "log.yaml#/components/parameters/Last-Event-ID"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Versions"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/stores/{store}/objects:
    get:
      operationId: listObjects
      summary: List objects in the order of their keys
      parameters:
        - $ref: "#/components/parameters/store"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/after_key"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/values"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/at_time"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Listing"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/stores/{store}/settings:
    get:
      operationId: getStoreSettings
      summary: Read a store's settings and horizon
      parameters:
        - $ref: "#/components/parameters/store"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/StoreInfo"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    patch:
      operationId: changeStoreSettings
      summary: Change the settings that are given
      parameters:
        - $ref: "#/components/parameters/store"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Settings"}
      responses:
        "200": {$ref: "#/components/responses/StoreInfo"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/transactions:
    post:
      operationId: runTransaction
      summary: Run steps on one snapshot, and commit them as one entry
      parameters:
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Transaction"}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "412": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "log.yaml#/components/responses/Error"}

components:
  parameters:
    store:
      name: store
      in: path
      required: true
      schema: {$ref: "log.yaml#/components/schemas/Book"}
    key:
      name: key
      in: path
      required: true
      description: Percent-encoded, slashes too.
      schema: {$ref: "log.yaml#/components/schemas/Label"}
    at:
      name: at
      in: query
      description: Reads this snapshot.
      schema: {$ref: "log.yaml#/components/schemas/Seqnum"}
    at_time:
      name: at_time
      in: query
      description: Reads the store as it was at this log time.
      schema: {$ref: "log.yaml#/components/schemas/Time"}
    create:
      name: create
      in: query
      description: Takes an absent object for an empty one.
      schema: {type: boolean, default: false}
    prefix:
      name: prefix
      in: query
      schema: {$ref: "log.yaml#/components/schemas/Text"}
    after_key:
      name: after
      in: query
      description: Lists the keys that sort after this one.
      schema: {$ref: "log.yaml#/components/schemas/Text"}
    values:
      name: values
      in: query
      schema: {type: boolean, default: true}
    after_version:
      name: after
      in: query
      description: By default a page starts at the oldest version, and a stream at the present one.
      schema: {$ref: "log.yaml#/components/schemas/Seqnum"}
    limit:
      name: limit
      in: query
      description: Of a page, which never has more than 1000.
      schema: {type: integer, minimum: 1, default: 100}
    wait:
      name: wait
      in: query
      description: For the first version of a page; or the silence that ends a stream.
      schema: {$ref: "log.yaml#/components/schemas/Duration"}
    If-Match:
      name: If-Match
      in: header
      description: ETags, or *.
      schema: {$ref: "log.yaml#/components/schemas/Text"}
    If-None-Match:
      name: If-None-Match
      in: header
      description: ETags, or *.
      schema: {$ref: "log.yaml#/components/schemas/Text"}

  headers:
    ETag:
      description: The object's version, in quotes.
      schema: {$ref: "log.yaml#/components/schemas/Text"}
    Quipu-Time:
      description: When that version was committed.
      schema: {$ref: "log.yaml#/components/schemas/Time"}
    Quipu-Snapshot:
      description: The snapshot that a read saw.
      schema: {$ref: "log.yaml#/components/schemas/Seqnum"}

  responses:
    Forgotten:
      description: A repeat of a patch whose document was too large to keep past the history
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
        ETag: {$ref: "#/components/headers/ETag"}
        Quipu-Time: {$ref: "#/components/headers/Quipu-Time"}
    Unchanged:
      description: If-None-Match names the object's version
    Document:
      description: The document itself
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
        ETag: {$ref: "#/components/headers/ETag"}
        Quipu-Time: {$ref: "#/components/headers/Quipu-Time"}
        Quipu-Snapshot: {$ref: "#/components/headers/Quipu-Snapshot"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Document"}
    Written:
      description: The write is durable
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
        ETag: {$ref: "#/components/headers/ETag"}
        Quipu-Time: {$ref: "#/components/headers/Quipu-Time"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Written"}
    Versions:
      description: A page, or events if the Accept header asks for them
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Versions"}
        text/event-stream:
          schema: {$ref: "log.yaml#/components/schemas/Events"}
    Listing:
      description: A page
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Listing"}
    StoreInfo:
      description: The settings and the horizon
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/StoreInfo"}
    Outcome:
      description: The transaction has committed, or had nothing to commit
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Outcome"}
    Refusal:
      description: A check or a test failed, or the transaction conflicts
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Refusal"}

  schemas:
    Document: {nullable: true, description: Any JSON value of up to 1 MiB.}
    Stores:
      type: object
      required: [stores, next]
      properties:
        stores:
          type: array
          items: {type: object, required: [name], properties: {name: {type: string}}}
        next: {type: string, nullable: true, description: The after that continues the list.}
    SeqnumOrNull: {type: string, nullable: true, pattern: "^[0-9]+$"}
    TimeOrNull: {type: string, nullable: true, format: date-time}
    JsonPatch: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Operation"}}
    Operation:
      type: object
      required: [op, path]
      properties:
        op: {type: string, enum: [add, remove, replace, move, copy, test, increment]}
        path: {$ref: "log.yaml#/components/schemas/Text"}
        from: {$ref: "log.yaml#/components/schemas/Text"}
        value: {$ref: "#/components/schemas/Document"}
    Written:
      type: object
      required: [version, time]
      properties:
        version: {$ref: "log.yaml#/components/schemas/Seqnum"}
        time: {$ref: "log.yaml#/components/schemas/Time"}
    Object:
      type: object
      description: A transaction's own write has no version or time yet.
      required: [key, version, time]
      properties:
        key: {$ref: "log.yaml#/components/schemas/Label"}
        version: {$ref: "#/components/schemas/SeqnumOrNull"}
        time: {$ref: "#/components/schemas/TimeOrNull"}
        value: {$ref: "#/components/schemas/Document"}
        deleted: {type: boolean}
    Listing:
      type: object
      required: [objects, next, snapshot]
      properties:
        objects: {type: array, items: {$ref: "#/components/schemas/Object"}}
        next: {type: string, nullable: true}
        snapshot: {$ref: "log.yaml#/components/schemas/Seqnum"}
    Versions:
      type: object
      required: [versions, next]
      properties:
        versions: {type: array, items: {$ref: "#/components/schemas/Object"}}
        next: {$ref: "log.yaml#/components/schemas/Seqnum"}
    Settings:
      type: object
      properties:
        history: {$ref: "log.yaml#/components/schemas/Duration"}
        views: {type: string, enum: [none, local, backed_up]}
        snapshot_every: {type: integer, minimum: 0}
    StoreInfo:
      type: object
      required: [history, views, snapshot_every, horizon, horizon_time]
      properties:
        history: {$ref: "log.yaml#/components/schemas/Duration"}
        views: {type: string, enum: [none, local, backed_up]}
        snapshot_every: {type: integer, minimum: 0}
        horizon: {$ref: "log.yaml#/components/schemas/Seqnum"}
        horizon_time: {$ref: "#/components/schemas/TimeOrNull"}
    Step:
      type: object
      description: store.md says which fields each op takes, and what its result is.
      required: [op]
      properties:
        op: {type: string, enum: [get, list, check, put, delete, patch, merge, push, ack, append]}
        store: {$ref: "log.yaml#/components/schemas/Book"}
        queue: {$ref: "log.yaml#/components/schemas/Book"}
        book: {$ref: "log.yaml#/components/schemas/Book"}
        key: {$ref: "log.yaml#/components/schemas/Label"}
        value: {$ref: "#/components/schemas/Document"}
        patch: {$ref: "#/components/schemas/Document"}
        create: {type: boolean}
        version: {$ref: "log.yaml#/components/schemas/Seqnum"}
        exists: {type: boolean}
        prefix: {$ref: "log.yaml#/components/schemas/Text"}
        after: {$ref: "log.yaml#/components/schemas/Text"}
        limit: {type: integer, minimum: 1, maximum: 1000}
        values: {type: boolean}
        data: {$ref: "log.yaml#/components/schemas/Text"}
        data_base64: {type: string, format: byte}
        delay: {$ref: "log.yaml#/components/schemas/Duration"}
        receipt: {$ref: "log.yaml#/components/schemas/Text"}
        tags: {type: array, items: {$ref: "log.yaml#/components/schemas/Label"}}
    Transaction:
      type: object
      required: [steps]
      properties:
        steps: {type: array, minItems: 1, maxItems: 4096, items: {$ref: "#/components/schemas/Step"}}
        snapshot: {$ref: "#/components/schemas/SeqnumOrNull"}
        isolation: {type: string, enum: [serializable, snapshot], default: serializable}
        dry_run: {type: boolean}
        results: {type: string, enum: [all, last, none], default: all}
    Outcome:
      type: object
      required: [snapshot, seq, time, results]
      properties:
        snapshot: {$ref: "#/components/schemas/SeqnumOrNull"}
        seq: {$ref: "#/components/schemas/SeqnumOrNull"}
        time: {$ref: "#/components/schemas/TimeOrNull"}
        results: {type: array, nullable: true, items: {type: object, nullable: true}}
    Refusal:
      type: object
      required: [code, message]
      properties:
        code: {$ref: "log.yaml#/components/schemas/Text"}
        message: {$ref: "log.yaml#/components/schemas/Text"}
        last: {$ref: "log.yaml#/components/schemas/Seqnum"}
        conflict: {type: boolean}
