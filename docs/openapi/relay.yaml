openapi: 3.0.3
info:
  title: Quipu colors
  version: "1"
  description: Adding and removing colors. colors.md explains them, and log.yaml has multi-color append.
  license: {name: Apache-2.0}
servers:
  - url: http://127.0.0.1:7400

paths:
  /v1/colors/{color}:
    put:
      operationId: addColor
      summary: Add a color, and wait until it takes writes
      parameters:
        - $ref: "log.yaml#/components/parameters/color"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ColorSettings"}
      responses:
        "200":
          description: It exists with these settings. With others, the answer is 409.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ColorChange"}
        "201":
          description: It has been added
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ColorChange"}
        default: {$ref: "log.yaml#/components/responses/Error"}
    delete:
      operationId: removeColor
      summary: Remove a color, and destroy all that is in it
      parameters:
        - $ref: "log.yaml#/components/parameters/color"
        - $ref: "#/components/parameters/force"
      responses:
        "200":
          description: It is gone
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ColorChange"}
        default: {$ref: "log.yaml#/components/responses/Error"}

components:
  parameters:
    force:
      name: force
      in: query
      description: Do not wait for the multi-color appends that it has yet to relay, which are lost.
      schema: {type: boolean, default: false}
  schemas:
    Count: {type: integer, minimum: 1, maximum: 64}
    ColorSettings:
      type: object
      additionalProperties: false
      properties:
        order: {type: string, enum: [tree, metalog]}
        owner: {$ref: "log.yaml#/components/schemas/Name"}
        copies: {$ref: "#/components/schemas/Count"}
        min_copies: {$ref: "#/components/schemas/Count"}
        shards: {$ref: "#/components/schemas/Count"}
        sequencers: {$ref: "#/components/schemas/Count"}
        engines: {$ref: "#/components/schemas/Count"}
    ColorChange:
      type: object
      required: [name]
      properties:
        name: {$ref: "log.yaml#/components/schemas/Name"}
        created: {type: boolean, description: Only when adding.}
