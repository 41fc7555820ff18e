"""A closeout cites the files that its own task changed."""

from support import properties, write_files


def test_a_sweep_is_not_cited_and_does_not_spoil_the_next_task(cli, vault):
    shop = cli.repository("shop")
    for title, names in (("Format all", [f"{number}.py" for number in range(21)]), ("Use an outbox", ["mail.py"])):
        write_files(shop, dict.fromkeys(names, ""))
        for name in names:
            call = {"tool_name": "Write", "tool_input": {"file_path": str(shop / name)}}
            cli("hook", "PostToolUse", stdin={"session_id": "one", "cwd": str(shop), **call})
        cli("closeout", stdin={"decisions": [{"title": title}]}, cwd=shop, env={"CODEX_THREAD_ID": "one"})
    assert "files" not in properties(vault / "memory/decisions/Format all.md")
    assert properties(vault / "memory/decisions/Use an outbox.md")["files"] == ["mail.py"]
