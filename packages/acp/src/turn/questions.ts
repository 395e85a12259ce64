import type { CreateElicitationRequest, CreateElicitationResponse } from "@agentclientprotocol/sdk";
import { strings, table } from "../profiles/settings-file.ts";
import type { Field, Requests } from "./requests.ts";

const FIELD_TYPES = new Map<unknown, Field["type"]>([
  ["number", "number"],
  ["integer", "number"],
  ["boolean", "boolean"],
  ["array", "list"],
]);

/** The fields of an elicitation's schema. */
function fieldsOf(schema: unknown): Field[] {
  const { properties, required } = table(schema);
  return Object.entries(table(properties)).map(([name, property]) => {
    const { type, title, description, items } = table(property);
    const { oneOf, anyOf, enum: values } = table(items ?? property);
    const titled = [oneOf ?? anyOf ?? []].flat().map(table);
    return {
      name,
      title: strings(title)[0] ?? name,
      description: strings(description)[0],
      type: FIELD_TYPES.get(type) ?? "text",
      choices: [
        ...titled.map((each) => ({
          value: String(each.const),
          name: String(each.title),
          description: strings(each.description)[0],
        })),
        ...strings(values).map((value) => ({ value, name: value })),
      ],
      required: strings(required).includes(name),
    };
  });
}

/** Puts the agent's question to the user. */
export async function askUser(
  requests: Requests,
  question: CreateElicitationRequest,
  signal: AbortSignal,
): Promise<CreateElicitationResponse> {
  const { requestedSchema, url } = table(question);
  const response = await requests.wait<CreateElicitationResponse>(
    (settle) => ({
      type: "question",
      message: question.message,
      fields: fieldsOf(requestedSchema),
      url: strings(url)[0],
      answer: (content) => settle({ action: "accept", content }),
      refuse: () => settle({ action: "decline" }),
    }),
    signal,
  );
  return response ?? { action: "cancel" };
}
