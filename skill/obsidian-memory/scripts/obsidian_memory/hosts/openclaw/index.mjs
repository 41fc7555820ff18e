// OpenClaw runs no command hooks, so this plugin calls ours the way Claude Code and Codex do.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

const [python, launcher] = JSON.parse(readFileSync(new URL("./command.json", import.meta.url), "utf8"));

function hook(event, input) {
  return new Promise((resolve, reject) => {
    const child = execFile(python, [launcher, "hook", event], (error, output) =>
      error ? reject(error) : resolve(output),
    );
    // A hook that has been turned off may leave before it reads.
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  }).then((output) => (output ? JSON.parse(output).hookSpecificOutput.additionalContext : undefined));
}

export default {
  id: "obsidian-memory",
  register(api) {
    const started = new Map();
    api.on("before_prompt_build", async (event, { agentId, sessionKey, sessionId, trigger, workspaceDir }) => {
      // Other sessions include group chats, and a memory is private.
      if (sessionKey !== `agent:${agentId}:main` || trigger !== "user") return;
      // The main session can run for weeks, so each of its days counts as a conversation.
      const input = { session_id: `${sessionId}-${new Date().toDateString()}`, cwd: workspaceDir };
      if (started.get(agentId)?.id !== input.session_id) {
        started.set(agentId, { id: input.session_id, brief: await hook("SessionStart", input) });
      }
      const prompt = event.currentUserMessage ?? event.prompt;
      return {
        appendSystemContext: started.get(agentId).brief,
        prependContext: await hook("UserPromptSubmit", { ...input, prompt }),
      };
    });
  },
};
