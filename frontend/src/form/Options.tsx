import { Stack } from "@mantine/core";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { useState } from "react";
import type { Fault } from "@/api/fault";
import type { Parameter, Preview } from "@/api/types";
import { FoldButton } from "./FoldButton";
import { ParameterField } from "./ParameterField";
import type { Values } from "./values";

interface Props {
  parameters: Parameter[];
  values: Values;
  onChange: (name: string, value: Values[string]) => void;
  preview?: Preview;
  fault?: Fault;
  /** Fold every option away, not only the advanced ones. */
  brief?: boolean;
}

export function Options({ parameters, values, onChange, preview, fault, brief }: Props) {
  const folded = parameters.filter(({ advanced, required }) => (advanced || brief) && !required);
  const changed = folded.filter(({ name }) => values[name] !== undefined).length;
  const [unfolded, setUnfolded] = useState(changed > 0);
  // A question must never hide in the fold.
  if (!unfolded && folded.some(({ name }) => name === fault?.field)) setUnfolded(true);
  const field = (parameter: Parameter) => (
    <ParameterField
      key={parameter.name}
      parameter={parameter}
      value={values[parameter.name]}
      onChange={(value) => onChange(parameter.name, value)}
      offered={preview?.choices[parameter.name]}
      proposal={preview?.proposals[parameter.name]}
      fault={fault?.field === parameter.name ? fault : undefined}
    />
  );
  return (
    <Stack gap="md">
      {parameters.filter((parameter) => !folded.includes(parameter)).map(field)}
      {folded.length > 0 && (
        <FoldButton
          icon={unfolded ? IconChevronDown : IconChevronRight}
          aria-expanded={unfolded}
          data-fold
          onClick={() => setUnfolded(!unfolded)}
        >
          {brief ? "Options" : "Advanced options"} ({changed ? `${changed} set` : folded.length})
        </FoldButton>
      )}
      {unfolded && folded.map(field)}
    </Stack>
  );
}
