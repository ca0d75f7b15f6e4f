"""Prints the Go types of api/v1 from the chart's CRDs."""

import json
import textwrap

from schemas import Schema, definitions

HEAD = """// Code generated from the CRDs by `make crds`. DO NOT EDIT.

package v1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)
"""
KIND = """
{comment}type {kind} struct {{
metav1.TypeMeta `json:",inline"`
metav1.ObjectMeta `json:"metadata,omitempty"`

Spec {kind}Spec `json:"spec"`
Status {kind}Status `json:"status,omitzero"`
}}

// {kind}List is what a list of {kind}s returns.
type {kind}List struct {{
metav1.TypeMeta `json:",inline"`
metav1.ListMeta `json:"metadata,omitempty"`

Items []{kind} `json:"items"`
}}

// DeepCopy returns a copy that shares no memory with the original.
func (in *{kind}) DeepCopy() *{kind} {{
if in == nil {{
return nil
}}
return &{kind}{{in.TypeMeta, *in.ObjectMeta.DeepCopy(), *in.Spec.DeepCopy(), *in.Status.DeepCopy()}}
}}

// DeepCopyObject implements runtime.Object.
func (in *{kind}) DeepCopyObject() runtime.Object {{ return in.DeepCopy() }}

// DeepCopyObject implements runtime.Object.
func (in *{kind}List) DeepCopyObject() runtime.Object {{
return &{kind}List{{in.TypeMeta, *in.ListMeta.DeepCopy(), copyEach(in.Items)}}
}}
"""
SCALARS = {"string": "string", "boolean": "bool", "int32": "int32", "int64": "int64", "integer": "int32"}
# A value of any type. Unlike RawExtension, it may be a bare number or string.
ANY = "apiextensionsv1.JSON"


def comment(text: str) -> str:
    return "".join(f"// {line}\n" for line in textwrap.wrap(text, 110))


class Types:
    """Each struct is named after the path that leads to it."""

    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.scalars = set(SCALARS.values())

    def name_of(self, name: str, schema: Schema) -> str:
        if schema.get("x-kubernetes-list-map-keys") == ["type"]:
            return "[]metav1.Condition"
        if schema.get("type") == "array":
            return "[]" + self.name_of(name + "Item", schema["items"])
        if "additionalProperties" in schema:
            return "map[string]" + self.name_of(name + "Value", schema["additionalProperties"])
        if schema.get("x-kubernetes-int-or-string"):
            return "resource.Quantity"
        if schema.get("x-kubernetes-preserve-unknown-fields") and "properties" not in schema:
            return ANY
        if schema["type"] == "object":
            return self.declare_struct(name, schema)
        if "enum" in schema:
            return self.declare_choices(name, schema)
        # Kept as text, since metav1.Time would drop the fraction of a second that names a moment to restore.
        return SCALARS[schema.get("format", "integer") if schema["type"] == "integer" else schema["type"]]

    def declare_choices(self, name: str, schema: Schema) -> str:
        words = {each: each.title().replace("-", "") if each.islower() else each for each in schema["enum"]}
        constants = "".join(f"{name}{word} {name} = {json.dumps(each)}\n" for each, word in words.items())
        self.declarations.append(
            f"// {name} is one of the constants below.\ntype {name} string\n\nconst (\n{constants})\n"
        )
        self.scalars.add(name)
        return name

    def declare_struct(self, name: str, schema: Schema) -> str:
        fields, copies = "", ""
        for key, part in schema.get("properties", {}).items():
            field = key[0].upper() + key[1:] if key not in ("url", "id") else key.upper()
            is_internal = key == "internal"
            go_type = ANY if is_internal else self.name_of(name + field, part)
            is_required = key in schema.get("required", [])
            # A pointer tells zero from absent, as for replicas, and an empty request from none, as for restart.
            is_text = part.get("type") == "string"
            if not (is_required or is_text or go_type.startswith(("[]", "map["))):
                go_type = "*" + go_type
            tag = key if is_required else f"{key},omitempty"
            fields += f'{comment(part["description"])}{field} {go_type} `json:"{tag}"`\n'
            if copy := self.copy_of(f"in.{field}", go_type):
                copies += f"out.{field} = {copy}\n"
        self.declarations.append(
            f"{comment(name + ': ' + schema['description']) if 'description' in schema else ''}"
            f"type {name} struct {{\n{fields}}}\n\n"
            f"// DeepCopy returns a copy that shares no memory with the original.\n"
            f"func (in *{name}) DeepCopy() *{name} {{\nif in == nil {{\nreturn nil\n}}\n"
            f"out := *in\n{copies}return &out\n}}\n"
        )
        return name

    def copy_of(self, value: str, go_type: str) -> str:
        """Returns nothing if an assignment is copy enough."""
        element = go_type.removeprefix("*").removeprefix("[]").removeprefix("map[string]")
        is_flat = element in self.scalars
        if go_type.startswith("[]"):
            return f"{'copyFlat' if is_flat else 'copyEach'}({value})"
        if go_type.startswith("map["):
            return f"{'copyFlatMap' if is_flat else 'copyMap'}({value})"
        if go_type == "*resource.Quantity":
            return f"copyQuantity({value})"
        if go_type.startswith("*"):
            return f"copyPointer({value})" if is_flat else f"{value}.DeepCopy()"
        return "" if is_flat else f"{'' if element == 'resource.Quantity' else '*'}{value}.DeepCopy()"


def main() -> None:
    types, kinds = Types(), definitions()
    print(HEAD, end="")
    for kind, schema in kinds.items():
        print(KIND.format(kind=kind, comment=comment(f"{kind}: {schema['description']}")), end="")
        for part in ("spec", "status"):
            types.declare_struct(kind + part.title(), schema["properties"][part])
    print("\n" + "\n".join(types.declarations))
    print("var kinds = []runtime.Object{\n" + "".join(f"&{kind}{{}}, &{kind}List{{}},\n" for kind in kinds) + "}")


if __name__ == "__main__":
    main()
