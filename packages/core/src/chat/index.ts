/**
 * Repository chat: answers with checked citations, and plans that can be undone.
 * @module @shijimi/core/chat
 */
export type { ChatModel, ModelMessage, ModelRequest } from "./model.js";
