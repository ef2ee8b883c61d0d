// The least of OpenClaw that the shim needs. Each line of input is one step; each answer is timed.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [entry, settings, config] = process.argv.slice(2);
const hooks = {};
const tools = {};
const disposers = [];
const warnings = [];
const api = {
  pluginConfig: JSON.parse(settings),
  config: JSON.parse(config),
  logger: { warn: (message) => warnings.push(message) },
  lifecycle: { onDispose: (dispose) => disposers.push(dispose) },
  on(name, handler, options) {
    for (const tool of options?.matcher ?? [undefined]) hooks[[name, tool]] = handler;
  },
  registerTool: (factory, { name }) => (tools[name] = factory),
};

let copies = 0;
const steps = {
  load: async () => (await import(`${pathToFileURL(entry)}?${++copies}`)).default.register(api),
  dispose: () => disposers.shift()(),
  hook: (name, event, context) => hooks[[name, event.toolName]](event, context),
  tool: async (name, params, context) =>
    JSON.parse((await tools[name](context).execute("call", params)).content[0].text),
  warnings: () => warnings.splice(0),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [step, ...args] = JSON.parse(line);
  const start = performance.now();
  const result = (await steps[step](...args)) ?? null;
  console.log(JSON.stringify({ result, ms: performance.now() - start }));
}
