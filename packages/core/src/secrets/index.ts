/**
 * The one secret filter: what must not reach a model, by file name and by content.
 * @module @shijimi/core/secrets
 */
export { maskSecrets } from "./mask.ts";
export { isSecretPath } from "./paths.ts";
