export const lspSettings = {};
