import { Checkbox, Stack } from "@mantine/core";
import type { Analysis } from "@/api/types";
import { Section } from "@/common/Heading";
import { Problem } from "@/common/Problem";
import type { ChosenSteps } from "./draft";
import { Options } from "./Options";

interface Props {
  offered: Analysis[];
  chosen: ChosenSteps;
  /** Why a step would fail after this run. */
  obstacles: Record<string, string>;
  onChange: (chosen: ChosenSteps) => void;
}

export function Steps({ offered, chosen, obstacles, onChange }: Props) {
  if (!offered.length) return null;
  return (
    <Section title="Then" description="Each further step is a run of its own, which starts when this one has finished.">
      <Stack>
        {offered.map(({ name, title, question, parameters }) => {
          const values = chosen[name];
          return (
            <Stack key={name} gap="xs" data-step={name}>
              <Checkbox
                label={title}
                description={question}
                checked={Boolean(values)}
                onChange={() => onChange({ ...chosen, [name]: values ? undefined : {} })}
              />
              {values && obstacles[name] && <Problem fault={{ message: obstacles[name] }} />}
              {values && (
                <div style={{ marginLeft: "2rem" }}>
                  <Options
                    brief
                    parameters={parameters}
                    values={values}
                    onChange={(option, value) => onChange({ ...chosen, [name]: { ...values, [option]: value } })}
                  />
                </div>
              )}
            </Stack>
          );
        })}
      </Stack>
    </Section>
  );
}
