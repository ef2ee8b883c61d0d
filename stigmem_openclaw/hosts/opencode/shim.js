// Passes OpenCode's events to stigmem-openclaw. `stigmem-openclaw install opencode` writes this file.
import { spawnSync } from "node:child_process";

const [program, ...args] = $command;

export const StigmemOpenclaw = async ({ client, directory }) => {
  // It waits, since `opencode run` exits without waiting for a plugin.
  function forward(hook_event_name, session_id, fields) {
    const input = JSON.stringify({ hook_event_name, session_id, cwd: directory, ...fields });
    const done = spawnSync(program, args, { input, encoding: "utf8", timeout: $timeout });
    const reply = JSON.parse(done.stdout || "{}");
    const message = done.error ? `stigmem-openclaw: ${done.error.message}` : reply.systemMessage;
    if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    return reply.text;
  }

  const parents = new Map();
  const latest = new Map();

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      if (!parents.has(sessionID)) {
        const { data } = await client.session.get({ path: { id: sessionID } });
        parents.set(sessionID, data?.parentID);
        forward("session.opened", sessionID, { source: "resume" });
      }
      const fields = { parent_id: parents.get(sessionID), is_run: process.argv.includes("run"), parts };
      const text = forward("chat.message", sessionID, fields);
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}m`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    async "tool.execute.before"({ tool, sessionID }, output) {
      if (tool.startsWith("$server" + "_")) output.args.$session_argument = sessionID;
    },

    async event({ event: { type, properties } }) {
      const { sessionID, info, part } = properties;
      if (type === "message.updated" && info.role === "assistant") {
        const known = latest.get(info.sessionID);
        latest.set(info.sessionID, { info, parts: known?.info.id === info.id ? known.parts : {} });
      } else if (type === "message.part.updated") {
        const known = latest.get(part.sessionID);
        if (known?.info.id === part.messageID && part.type === "text") known.parts[part.id] = part;
      } else if (type === "session.idle" || type === "session.compacted") {
        const { info, parts = {} } = latest.get(sessionID) ?? {};
        latest.delete(sessionID);
        forward(type, sessionID, { parent_id: parents.get(sessionID), info, parts: Object.values(parts) });
      }
    },
  };
};
