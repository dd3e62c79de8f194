from grafana import generate

for name, text in generate.texts().items():
    (generate.FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
