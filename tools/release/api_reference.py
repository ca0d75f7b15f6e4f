"""Prints docs/api.md from the chart's CRDs."""

from schemas import Schema, definitions, walk


def type_of(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if schema.get("type") == "array":
        return f"list of {type_of(schema['items'])}"
    return "map" if "additionalProperties" in schema else str(schema.get("type", "string or number"))


def main() -> None:
    print("# API reference\n")
    print("`make crds` writes this page from the schema of `quorate.dev/v1`, which `kubectl explain` also shows.")
    for kind, schema in definitions().items():
        print(f"\n## {kind}\n\n{schema['description']}\n\n| Field | Type | Meaning |\n|---|---|---|")
        fields = dict(walk("", schema))
        for path, field in fields.items():
            if not path.startswith((".spec.", ".status.")) or path.endswith("[]"):
                continue
            parent, name = path.rsplit(".", 1)
            required = " Required." if path.startswith(".spec") and name in fields[parent].get("required", []) else ""
            meaning = field["description"].replace("|", "\\|").replace("*", "\\*")
            print(f"| `{path[1:]}` | {type_of(field)} | {meaning}{required} |")


if __name__ == "__main__":
    main()
