// GeneTree's plugin for OpenCode. The `genetree` command writes this file, and replaces any edit.
import { spawnSync } from "node:child_process"
import { randomUUID } from "node:crypto"

export const GeneTree = async ({ client, directory }) => {
  // `opencode run` ends as soon as its agent does, and shows no toast.
  const singleRun = process.argv.includes("run")
  const parents = new Map()
  const replies = new Map()
  const stopped = new Set()
  let mcpServers = []

  function tell(message) {
    if (singleRun) console.error(message)
    else client.tui.showToast({ body: { message, variant: "info", duration: 15000 } }).catch(() => {})
  }

  // Synchronous, so that the last hook finishes before OpenCode exits.
  function hook(event, session, fields = {}) {
    const [{ command, timeout }] = settings.hooks[event]
    let conversation = session
    while (parents.get(conversation)) conversation = parents.get(conversation)
    const subagent = conversation === session ? {} : { agent_id: session }
    const payload = { hook_event_name: event, session_id: conversation, cwd: directory }
    const input = JSON.stringify({ ...payload, ...subagent, ...fields })
    const result = spawnSync("/bin/sh", ["-c", command], { input, cwd: directory, timeout: timeout * 1000 })
    try {
      const answer = JSON.parse(result.stdout)
      if (answer.systemMessage) tell(answer.systemMessage)
      return answer
    } catch {
      tell("[GeneTree] A hook gave no answer, so nothing was checked. Run `genetree doctor`.")
      return {}
    }
  }

  function toolCall({ tool, callID }, args) {
    const server = mcpServers.find((name) => tool.startsWith(`${name}_`))
    const name = server ? `mcp__${server}__${tool.slice(server.length + 1)}` : tool
    return { tool_name: name, tool_input: args, tool_use_id: callID }
  }

  function endTurn(event, session) {
    const reply = replies.get(session)
    replies.delete(session)
    return hook(event, session, { last_assistant_message: reply }).text
  }

  function typed(parts) {
    const text = parts.filter((p) => p.type === "text" && !p.synthetic).map((p) => p.text).join("\n")
    return singleRun ? text.replace(/^"(.*)"$/s, "$1") : text
  }

  return {
    async config(config) {
      const { command, args, env } = settings.mcpServers.genetree
      config.mcp ??= {}
      config.mcp.genetree ??= { type: "local", command: [command, ...args], environment: env, timeout: 60000 }
      mcpServers = Object.keys(config.mcp)
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      stopped.delete(sessionID)
      if (!parents.has(sessionID)) {
        parents.set(sessionID, (await client.session.get({ path: { id: sessionID } })).data?.parentID)
      }
      const event = parents.get(sessionID) ? "SubagentStart" : "UserPromptSubmit"
      const { text } = hook(event, sessionID, { prompt: typed(parts), prompt_id: message.id })
      const id = `prt_${randomUUID()}`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    async "tool.execute.before"(call, { args }) {
      const { decision, text } = hook("PreToolUse", call.sessionID, toolCall(call, args))
      if (decision) throw new Error(text)
    },

    async "tool.execute.after"(call, result) {
      const fields = { ...toolCall(call, call.args), exit_status: result.metadata?.exit }
      const texts = [hook("PostToolUse", call.sessionID, fields).text]
      // A subagent cannot be continued, so its parent hears what it has left.
      if (call.tool === "task" && parents.get(result.metadata?.sessionId) && !result.metadata.background) {
        texts.push(endTurn("SubagentStop", result.metadata.sessionId))
      }
      for (const text of texts.filter(Boolean)) {
        if (result.content) result.content.push({ type: "text", text })
        else result.output += `\n\n${text}`
      }
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      replies.set(sessionID, text)
    },

    async event({ event: { id, type, properties } }) {
      const session = properties?.sessionID
      if (type === "session.compacted") hook("SessionStart", session, { event_id: id ?? randomUUID() })
      // The person has interrupted the turn, or it has failed. It is checked at the next prompt.
      if (type === "session.error") stopped.add(session)
      if (type !== "session.idle" || parents.get(session) || stopped.has(session)) return
      stopped.add(session)
      const text = endTurn("Stop", session)
      if (text && singleRun) tell(text)
      else if (text) await client.session.promptAsync({ path: { id: session }, body: { parts: [{ type: "text", text }] } })
    },
  }
}
