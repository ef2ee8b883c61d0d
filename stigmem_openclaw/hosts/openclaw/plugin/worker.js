// One Python process, started on first use, that answers lines of JSON and ends with its input.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

class Child {
  usable = true;
  #waiting = new Map();
  #serial = 0;
  #process;

  constructor([program, ...args], settings, warn) {
    const child = (this.#process = spawn(program, args, { windowsHide: true }));
    child.on("error", (error) => this.#gone(`cannot start ${program}: ${error.message}`));
    child.on("close", (code, signal) => this.#gone(`the worker ended (${signal ?? code})`));
    child.stdin.on("error", () => (this.usable = false));
    createInterface({ input: child.stdout }).on("line", (line) => this.#read(line, warn));
    createInterface({ input: child.stderr }).on("line", warn);
    // Only the timer of a waiting request keeps the host alive.
    for (const handle of [child, ...child.stdio]) handle.unref?.();
    child.stdin.write(`${JSON.stringify(settings)}\n`);
  }

  ask(request, seconds) {
    return new Promise((resolve) => {
      const id = ++this.#serial;
      const finish = (reply) => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        resolve(reply);
      };
      const timer = setTimeout(() => {
        finish({ error: `the worker gave no answer within ${seconds} s` });
        this.close();
      }, seconds * 1000);
      this.#waiting.set(id, finish);
      this.#process.stdin.write(`${JSON.stringify({ id, ...request })}\n`);
    });
  }

  close() {
    this.usable = false;
    this.#process.stdin.end();
  }

  #read(line, warn) {
    try {
      const reply = JSON.parse(line);
      this.#waiting.get(reply.id)?.(reply);
    } catch {
      warn(`the worker printed ${line.slice(0, 200)}`);
    }
  }

  #gone(error) {
    this.usable = false;
    for (const finish of this.#waiting.values()) finish({ error, lost: true });
  }
}

// OpenClaw imports a plugin several times over, so the copies meet in globalThis.
export function share(command, settings, warn) {
  const slots = (globalThis[Symbol.for("stigmem-openclaw.workers")] ??= new Map());
  const key = JSON.stringify([command, settings]);
  if (!slots.has(key)) slots.set(key, { users: 0 });
  const slot = slots.get(key);
  slot.users++;

  async function ask(request, { seconds, repeatable }) {
    if (!slot.child?.usable) slot.child = new Child(command, settings, warn);
    const asked = slot.child.ask(request, seconds);
    if (!slot.users) slot.child.close();
    const reply = await asked;
    return reply.lost && repeatable ? ask(request, { seconds }) : reply;
  }

  return { ask, release: () => void (--slot.users || slot.child?.close()) };
}
