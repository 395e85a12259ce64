import type { AnthropicProvider } from "@ai-sdk/anthropic";
import type { OpenAICompatibleProvider } from "@ai-sdk/openai-compatible";
import { errorMessage, ShijimiError } from "../conventions.ts";
import type { ChatModel } from "./model.ts";

/** A local model can take this long to read the evidence before its first word. */
const DEFAULT_TIMEOUT_MS = 120_000;
const DEFAULTS = {
  anthropic: { url: "https://api.anthropic.com/v1", keyVariable: "ANTHROPIC_API_KEY" },
  openai: { url: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" },
};

/** Options of {@link apiModel}. */
export interface ApiModelOptions {
  /** `openai` is the Chat Completions format, which Gemini, Ollama and many others speak too. */
  readonly api: "anthropic" | "openai";
  /** The model's name, as the service spells it. */
  readonly model: string;
  /** The base URL, such as `http://localhost:11434/v1`. Default: the vendor's own. */
  readonly url?: string | undefined;
  /**
   * The environment variable that holds the key. Default: `ANTHROPIC_API_KEY` or `OPENAI_API_KEY`, but none
   * when `url` is given, so that one service's key is never sent to another.
   */
  readonly keyVariable?: string | undefined;
  /** How long the service may be silent, in milliseconds. Default: two minutes. */
  readonly timeout?: number | undefined;
}

async function connect(
  { api, model }: ApiModelOptions,
  baseURL: string,
  apiKey: string,
): Promise<ReturnType<AnthropicProvider | OpenAICompatibleProvider>> {
  if (api === "anthropic")
    return (await import("@ai-sdk/anthropic")).createAnthropic({ baseURL, apiKey })(model);
  return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({ name: api, baseURL, apiKey })(
    model,
  );
}

function explain(error: unknown, host: string, keyVariable: string | undefined, key: string): ShijimiError {
  const { statusCode, responseHeaders, message } = error as {
    statusCode?: number;
    responseHeaders?: Record<string, string>;
    message?: string;
  };
  const words = (message ?? errorMessage(error)).slice(0, 500);
  const said = key ? words.replaceAll(key, "[secret]") : words;
  if (statusCode === 401 || statusCode === 403) {
    const cure = keyVariable ? `Check ${keyVariable}.` : "No key was sent: name the variable that holds it.";
    return new ShijimiError("model-bad-key", `${host} refused the key (${said}). ${cure}`);
  }
  if (statusCode === 429) {
    const seconds = Number(responseHeaders?.["retry-after"]);
    return new ShijimiError(
      "model-rate-limited",
      `${host} is limiting requests (${said}). Try again ${seconds > 0 ? `in ${seconds} s` : "shortly"}.`,
    );
  }
  return new ShijimiError(
    "model-failed",
    `${host} did not answer${statusCode ? ` (HTTP ${statusCode})` : ""}: ${said}`,
  );
}

/**
 * A model behind an HTTP API. The SDK is loaded, and the key read, at the first call. Calls throw
 * `ShijimiError` `model-no-key`, `model-bad-key`, `model-rate-limited`, `model-timeout`, `model-cut-off` or
 * `model-failed`, and are never retried.
 */
export function apiModel(options: ApiModelOptions): ChatModel {
  if (!Object.hasOwn(DEFAULTS, options.api))
    throw new RangeError(`api must be "anthropic" or "openai", not ${String(options.api)}`);
  if (!options.model) throw new TypeError("model must name a model");
  const { api, url = DEFAULTS[api].url, timeout = DEFAULT_TIMEOUT_MS } = options;
  const { host, origin } = new URL(url);
  const usual = origin === new URL(DEFAULTS[api].url).origin ? DEFAULTS[api].keyVariable : undefined;
  const keyVariable = options.keyVariable ?? usual;

  return async function* ({ system, messages }, { signal }) {
    const key = (keyVariable && process.env[keyVariable]?.trim()) || "";
    if (keyVariable && !key)
      throw new ShijimiError("model-no-key", `Set ${keyVariable} to your key for ${host}.`);
    const model = await connect(options, url, key);
    const stop = new AbortController();
    const silence = setTimeout(() => {
      stop.abort(
        new ShijimiError("model-timeout", `${host} said nothing for ${timeout / 1000} s. Try again.`),
      );
    }, timeout);
    const abortSignal = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
    try {
      const turns = messages.map(({ role, content }) => ({
        role,
        content: [{ type: "text" as const, text: content }],
      }));
      const { stream } = await model.doStream({
        prompt: [{ role: "system", content: system }, ...turns],
        abortSignal,
      });
      let finish: { unified: string; raw: string | undefined } | undefined;
      for await (const part of stream) {
        silence.refresh();
        if (part.type === "text-delta") yield part.delta;
        else if (part.type === "finish") finish = part.finishReason;
        else if (part.type === "error") throw part.error;
      }
      if (!finish?.raw || finish.unified === "length" || finish.unified === "content-filter")
        throw new ShijimiError(
          "model-cut-off",
          `${host} cut its reply short (${finish?.raw ?? "the stream ended"}).`,
        );
    } catch (error) {
      abortSignal.throwIfAborted();
      throw error instanceof ShijimiError ? error : explain(error, host, keyVariable, key);
    } finally {
      clearTimeout(silence);
      stop.abort();
    }
  };
}
