import { Stack } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import type { Fault } from "@/api/fault";
import type { Analysis } from "@/api/types";
import { Section } from "@/common/Heading";
import type { Inputs } from "./draft";
import { FoldButton } from "./FoldButton";
import { InputField } from "./InputField";
import type { FormState } from "./useForm";

interface Props {
  analysis: Analysis;
  form: FormState;
  /** Those of the run that the form started from. */
  inherited: Inputs;
  fault?: Fault;
  onIncomplete: (slot: string, incomplete: boolean) => void;
}

/** Rarely needed inputs start folded away. They do not fold again, which would hide files and uploads under way. */
export function DataSection({ analysis: { inputs }, form, inherited, fault, onIncomplete }: Props) {
  const [unfolded, setUnfolded] = useState(false);
  const folded = unfolded ? [] : inputs.filter(({ advanced, required }) => advanced && !required);
  if (folded.some(({ name }) => name === fault?.field || form.inputs[name]?.length)) setUnfolded(true);
  if (!inputs.length) return null;
  return (
    <Section title="Data">
      <Stack>
        {inputs
          .filter((slot) => !folded.includes(slot))
          .map((slot) => (
            <InputField
              key={slot.name}
              slot={slot}
              sources={form.inputs[slot.name] ?? []}
              inherited={inherited[slot.name] ?? []}
              fault={fault}
              onChange={(change) => form.changeInput(slot.name, change)}
              onIncomplete={(is) => onIncomplete(slot.name, is)}
            />
          ))}
        {folded.length > 0 && (
          <FoldButton icon={IconPlus} data-more-inputs onClick={() => setUnfolded(true)}>
            More inputs: {folded.map(({ title }) => title).join(", ")}
          </FoldButton>
        )}
      </Stack>
    </Section>
  );
}
