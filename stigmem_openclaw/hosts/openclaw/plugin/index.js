// Forwards OpenClaw's hooks and tool calls to Python. launch.json, written at install, lists them.
import { readFileSync } from "node:fs";
import { share } from "./worker.js";

const launch = JSON.parse(readFileSync(new URL("./launch.json", import.meta.url), "utf8"));
const pick = (from, names) => Object.fromEntries(names.map((name) => [name, from?.[name]]));

function register(api) {
  const warn = (message) => api.logger.warn(`${launch.id}: ${message}`);
  const worker = share(launch.command, api.pluginConfig ?? {}, warn);
  api.lifecycle?.onDispose(worker.release);

  async function forward(method, event, context, limits) {
    const config = pick(api.runtime?.config?.current?.() ?? api.config, launch.config);
    const request = { method, event, context: pick(context, launch.context), config };
    const reply = await worker.ask(request, limits);
    if (reply.error) warn(`${method}: ${reply.error}`);
    return reply;
  }

  for (const [name, hook] of Object.entries(launch.hooks)) {
    const handler = async (event, context) => {
      const fields = pick(event, hook.event);
      for (const list of hook.last ?? []) fields[list] = event?.[list]?.slice(-1);
      const { result, error } = await forward(name, fields, context, hook);
      return (error ? hook.fallback : result) ?? undefined;
    };
    api.on(hook.on ?? name, handler, hook.options);
  }

  for (const tool of launch.tools) {
    const factory = (context) => ({
      ...tool,
      async execute(_id, params) {
        const event = { name: tool.name, params };
        const { result, error } = await forward("tool", event, context, launch.call);
        const text = result ?? JSON.stringify({ ...launch.call.fallback, message: error });
        return { content: [{ type: "text", text }] };
      },
    });
    api.registerTool(factory, { name: tool.name });
  }
}

export default { id: launch.id, register };
