import { type Feature, lazy } from "../app/feature.ts";

export const languageService = lazy(async (app) => new (await import("./service.ts")).LanguageService(app));

const commands = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");

export const lspFeature: Feature = {
  title: "Language servers",
  commands: [
    {
      title: "Show the type, documentation and problems here",
      keys: { normal: ["K", "Space k"] },
      run: async (app) => app.background((await commands()).describeCursor(app)),
    },
    {
      title: "Go to the definition",
      keys: { normal: ["g d"] },
      run: async (app) => app.background((await commands()).goToDefinition(app)),
    },
    {
      title: "Next problem",
      keys: { normal: ["] d"] },
      run: async (app, { count }) => (await commands()).stepToProblem(app, count),
    },
    {
      title: "Previous problem",
      keys: { normal: ["[ d"] },
      run: async (app, { count }) => (await commands()).stepToProblem(app, -count),
    },
    {
      title: "List the problems",
      names: ["problems"],
      keys: { menu: ["Space d"] },
      run: async (app) => (await commands()).listProblems(app),
    },
    {
      title: "Restart the language servers",
      names: ["lsp-restart"],
      async run(app) {
        await (await languageService(app)).restart();
        app.say(app.trusted ? "Language servers restarted" : "Language servers start after :trust");
      },
    },
  ],
  async start(app) {
    await languageService(app);
  },
};
