openapi: 3.0.3
info:
  title: Quipu workflows
  version: "1"
  description: flow.md explains the API, and step-protocol.md what workers send and get.
  license: {name: Apache-2.0}
servers:
  - url: http://127.0.0.1:7400

paths:
  /v1/flows/{flow}/runs/{id}:
    put:
      operationId: startRun
      summary: Start a run (201), or find it started with the same input (200) or another (409)
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/version"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Value"}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        "201": {$ref: "#/components/responses/Run"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    get:
      operationId: describeRun
      summary: Describe or await a run
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/from"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/flows/{flow}/runs/{id}/signals/{name}:
    post:
      operationId: signalRun
      summary: Send a signal, whose value is true if the body is empty
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/wait"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Value"}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/flows/{flow}/runs/{id}/cancel:
    post:
      operationId: cancelRun
      summary: Cancel a run
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/force"
        - $ref: "#/components/parameters/wait"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/flows/{flow}/runs/{id}/resume:
    post:
      operationId: resumeRun
      summary: Try a halted or crashed run again, or move a run to a version
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/version"
        - $ref: "#/components/parameters/wait"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/flows/{flow}/runs:
    get:
      operationId: listRuns
      summary: List a flow's runs
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Runs"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/flows/{flow}:
    get:
      operationId: describeFlow
      summary: Show a flow's settings
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "log.yaml#/components/parameters/consistency"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/flows/{flow}/retention:
    put:
      operationId: setFlowRetention
      summary: Set how long finished runs are kept
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Retention"}
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/flows/{flow}/endpoint:
    put:
      operationId: setEndpoint
      summary: Have Quipu call a function to execute the flow's runs
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "#/components/parameters/version"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Endpoint"}
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    delete:
      operationId: deleteEndpoint
      summary: Forget an endpoint
      parameters:
        - $ref: "#/components/parameters/flow"
        - $ref: "#/components/parameters/version"
        - $ref: "log.yaml#/components/parameters/Idempotency-Key"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "log.yaml#/components/responses/Error"}

  /v1/flow-exchange:
    post:
      operationId: exchangeWork
      summary: Poll for tasks, or report on them, as step-protocol.md describes
      parameters:
        - $ref: "log.yaml#/components/parameters/in_color"
        - $ref: "log.yaml#/components/parameters/Quipu-Ticket"
        - $ref: "log.yaml#/components/parameters/Quipu-Session"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Exchange"}
      responses:
        "200": {$ref: "#/components/responses/Deliveries"}
        default: {$ref: "log.yaml#/components/responses/Error"}

components:
  parameters:
    flow:
      name: flow
      in: path
      required: true
      description: A name, or name@color.
      schema: {type: string}
    id:
      name: id
      in: path
      required: true
      description: Any UTF-8 of up to 512 bytes.
      schema: {type: string}
    name:
      name: name
      in: path
      required: true
      description: Any UTF-8 of up to 512 bytes.
      schema: {type: string}
    wait:
      name: wait
      in: query
      description: How long to wait for the run to finish or halt, up to 5m.
      schema: {$ref: "log.yaml#/components/schemas/Duration"}
    version:
      name: version
      in: query
      description: A version of the flow's code.
      schema: {$ref: "log.yaml#/components/schemas/Name"}
    from:
      name: from
      in: query
      description: The position of the first step to show.
      schema: {type: integer, minimum: 0}
    force:
      name: force
      in: query
      description: End the run at once, without its compensations.
      schema: {type: boolean}
    status:
      name: status
      in: query
      description: By default, runs of every status.
      schema: {$ref: "#/components/schemas/Status"}
    limit:
      name: limit
      in: query
      description: The most runs on the page.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    after:
      name: after
      in: query
      description: The next of an earlier page.
      schema: {type: string}

  responses:
    Run:
      description: The run
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Run"}
    Runs:
      description: A page of runs
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Runs"}
    Settings:
      description: The flow's settings
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Settings"}
    Deliveries:
      description: One delivery for each report, or what a poll has brought
      headers:
        Quipu-Ticket: {$ref: "log.yaml#/components/headers/Quipu-Ticket"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Deliveries"}

  schemas:
    Value: {description: "Any JSON of up to 1 MiB", nullable: true}
    Status: {type: string, enum: [pending, running, waiting, halted, done, failed, cancelled]}
    Fault:
      type: object
      nullable: true
      properties:
        code: {type: string}
        message: {type: string}
    Run:
      type: object
      required: [status, result, steps]
      properties:
        flow: {type: string}
        id: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        result: {$ref: "#/components/schemas/Value"}
        error: {$ref: "#/components/schemas/Fault"}
        version: {type: string}
        attempts: {type: integer, description: "Each wake from a suspension is one more"}
        parent:
          type: object
          nullable: true
          properties:
            flow: {type: string}
            id: {type: string}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time, description: "When its status last changed"}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        next: {type: integer, nullable: true}
    Step:
      type: object
      properties:
        position: {type: integer}
        kind: {type: string}
        name: {type: string}
        status: {type: string, enum: [running, waiting, done, failed]}
        tries: {type: integer}
        seq: {type: string, nullable: true}
        error: {$ref: "#/components/schemas/Fault"}
        child: {type: string}
    Runs:
      type: object
      properties:
        runs:
          type: array
          items:
            type: object
            properties:
              id: {type: string}
              status: {$ref: "#/components/schemas/Status"}
        next: {type: string, nullable: true}
    Retention:
      type: object
      required: [retention]
      properties:
        retention: {$ref: "log.yaml#/components/schemas/Duration"}
    Endpoint:
      type: object
      required: [url, secret]
      properties:
        version: {type: string, readOnly: true}
        url: {type: string, maxLength: 2048}
        secret: {type: string, minLength: 16, maxLength: 512, writeOnly: true}
        timeout: {$ref: "log.yaml#/components/schemas/Duration"}
        concurrency: {type: integer, minimum: 1, maximum: 4096, default: 64}
    Settings:
      type: object
      properties:
        retention: {$ref: "log.yaml#/components/schemas/Duration"}
        endpoints: {type: array, items: {$ref: "#/components/schemas/Endpoint"}}
    Exchange:
      type: object
      required: [worker]
      properties:
        worker: {$ref: "log.yaml#/components/schemas/Name"}
        flows: {type: array, items: {type: object}}
        take: {type: integer, minimum: 0, maximum: 1024}
        wait: {$ref: "log.yaml#/components/schemas/Duration"}
        lease: {$ref: "log.yaml#/components/schemas/Duration"}
        reports: {type: array, maxItems: 4096, items: {type: object}}
    Deliveries:
      type: object
      properties:
        ticket: {type: string}
        deliveries: {type: array, items: {type: object}}
