export const chatSettings = {};

/** What a project may set too. Lists add up with the user's. */
export const conventionSettings = {};
