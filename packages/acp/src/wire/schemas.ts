// The parts of an agent's answers and updates that we use. The SDK checks neither quietly: it passes
// answers on as they are, and prints an update that it does not know.
import { z } from "zod";

/** A field that is missing, null or of the wrong shape counts as absent. */
const maybe = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> =>
  schema.optional().catch(undefined);
/** A list less the items that we do not understand. */
const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> =>
  z
    .array(z.unknown())
    .transform((items) => items.flatMap((each) => item.safeParse(each).data ?? []) as z.output<T>[]);

const text = z.string();
const note = maybe(text);
const named = { name: text, description: note };
const block = z.object({ text: note, uri: note, type: text });

const choice = z.object({ value: text, ...named });
const configOptions = listOf(
  z.object({
    id: text,
    name: text,
    category: note,
    currentValue: text,
    options: listOf(
      z.union([choice, z.object({ options: listOf(choice) }).transform(({ options }) => options)]),
    ),
  }),
);

export const toolCall = z.object({
  toolCallId: text,
  title: note,
  kind: maybe(
    z.enum(["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"]),
  ),
  status: maybe(z.enum(["pending", "in_progress", "completed", "failed"])),
  locations: maybe(listOf(z.object({ path: text, line: maybe(z.number()) }))),
  rawInput: z.unknown().optional(),
  // Codex's own addition: the next piece of a command's output.
  _meta: maybe(z.object({ terminal_output_delta: maybe(z.object({ data: text })) })),
  content: maybe(
    listOf(
      z.discriminatedUnion("type", [
        z.object({ type: z.literal("diff"), path: text, oldText: note, newText: text }),
        z.object({ type: z.literal("content"), content: block }),
      ]),
    ),
  ),
});

const update = z.discriminatedUnion("sessionUpdate", [
  z.object({
    sessionUpdate: z.enum(["user_message_chunk", "agent_message_chunk", "agent_thought_chunk"]),
    content: block,
    messageId: note,
  }),
  toolCall.extend({ sessionUpdate: z.enum(["tool_call", "tool_call_update"]) }),
  z.object({
    sessionUpdate: z.literal("plan"),
    entries: listOf(
      z.object({ content: text, status: z.enum(["pending", "in_progress", "completed"]).catch("pending") }),
    ),
  }),
  z.object({
    sessionUpdate: z.literal("available_commands_update"),
    availableCommands: listOf(z.object(named)),
  }),
  z.object({ sessionUpdate: z.literal("current_mode_update"), currentModeId: text }),
  z.object({ sessionUpdate: z.literal("config_option_update"), configOptions }),
  z.object({ sessionUpdate: z.literal("session_info_update"), title: note }),
  z.object({
    sessionUpdate: z.literal("usage_update"),
    used: z.number(),
    size: z.number(),
    cost: maybe(z.object({ amount: z.number(), currency: text })),
  }),
  z.object({ sessionUpdate: z.literal("notice"), severity: text, title: text, description: note }),
]);

export const notification = z.object({ sessionId: note, update });

const offered = maybe(z.object({}));

/** The answer to each request whose answer matters. */
export const answers = {
  initialize: z.object({
    protocolVersion: z.number(),
    agentInfo: maybe(z.object({ name: text, title: note, version: note })),
    agentCapabilities: maybe(
      z.object({
        loadSession: maybe(z.boolean()),
        promptCapabilities: maybe(z.object({ embeddedContext: maybe(z.boolean()) })),
        sessionCapabilities: maybe(z.object({ list: offered, resume: offered })),
      }),
    ),
    authMethods: maybe(
      listOf(
        z.object({
          id: text,
          ...named,
          type: note,
          args: maybe(z.array(text)),
          env: maybe(z.record(text, text)),
        }),
      ),
    ),
  }),
  /** To opening a session, and to changing one of its settings. */
  session: z.object({
    sessionId: note,
    configOptions: maybe(configOptions),
    modes: maybe(z.object({ currentModeId: text, availableModes: listOf(z.object({ id: text, ...named })) })),
    // Gemini's own addition to the protocol.
    models: maybe(
      z.object({ currentModelId: text, availableModels: listOf(z.object({ modelId: text, ...named })) }),
    ),
  }),
  list: z.object({
    sessions: listOf(z.object({ sessionId: text, title: note, updatedAt: note })),
    nextCursor: note,
  }),
  prompt: z.object({ stopReason: text }),
  anything: z.unknown(),
};

export type Answers = { [Name in keyof typeof answers]: z.output<(typeof answers)[Name]> };
export type Update = z.output<typeof update>;
export type ToolCallPatch = z.output<typeof toolCall>;
