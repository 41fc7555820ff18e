interface:
  display_name: "Obsidian Memory"
  short_description: "Recall past decisions and fixes; record finished work"
  default_prompt: "Use $obsidian-memory to see what we already know about this, and to record the task when it is done."
policy:
  allow_implicit_invocation: true
