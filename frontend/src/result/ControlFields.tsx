import { Group, Input, MultiSelect, Select, Slider, Switch, TextInput, Tooltip } from "@mantine/core";
import { useId, useState } from "react";
import type { Parameter } from "@/api/types";
import type { Figure } from "@/figures/figure";
import { ValuePicker } from "@/tables/ValuePicker";
import { useHasOneValue } from "@/tables/values";
import { accepts, ruleOf, type SliderScale, sliderScale, sourceOf, valuesFor } from "./controls";
import type { Selection } from "./selection";

// A width that followed the value would shift the plot under the pointer with each click.
const ROOM_FOR_NAMES = { flex: "1 1 9rem", maxWidth: "22rem" };

interface Props {
  runId: string;
  control: Parameter;
  /** What the page has set, if anything. */
  value: string | undefined;
  /** What the figure chose while the control was unset. */
  shown?: unknown;
  /** The useful range in this result, if the figure gives one. */
  range?: [number, number];
  onChange: (value: string | undefined) => void;
}

interface GroupProps {
  runId: string;
  controls: Parameter[];
  selection: Selection;
  /** What the figure that has these controls says of them. */
  meta?: Figure["layout"]["meta"];
}

export function ControlFields({ runId, controls, selection, meta }: GroupProps) {
  if (!controls.length) return null;
  const values = valuesFor(controls, selection.controls);
  return (
    <Group gap="sm" align="end">
      {controls.map((control) => (
        <ControlField
          key={control.name}
          runId={runId}
          control={control}
          value={values[control.name]}
          shown={meta?.controls?.[control.name]}
          range={meta?.ranges?.[control.name]}
          onChange={(value) => selection.set({ [control.name]: value })}
        />
      ))}
    </Group>
  );
}

function ControlField(props: Props) {
  // Such as the sample, in a study of one sample.
  if (useHasOneValue(sourceOf(props.runId, props.control)) && props.value === undefined) return null;
  return (
    <Tooltip
      label={props.control.description}
      disabled={!props.control.description}
      openDelay={600}
      position="top-start"
    >
      <div data-control={props.control.name} style={props.control.pick ? ROOM_FOR_NAMES : undefined}>
        <Field {...props} />
      </div>
    </Tooltip>
  );
}

function Field({ runId, control, value, shown, range, onChange }: Props) {
  const current = value ?? String(shown ?? control.default ?? "");
  const shared = { label: control.title, size: "xs" };
  const source = sourceOf(runId, control);
  if (source && !control.is_list) {
    return (
      <ValuePicker {...shared} source={source} value={current} clearable={value !== undefined} onChange={onChange} />
    );
  }
  if (control.type === "boolean") {
    const flip = () => onChange(String(current !== "true"));
    return <Switch {...shared} h={30} pt={7} checked={current === "true"} onChange={flip} />;
  }
  const choices = control.choices.map(String);
  if (choices.length && control.is_list) {
    const chosen = current.split(",").filter(Boolean);
    return (
      <MultiSelect {...shared} data={choices} value={chosen} onChange={(all) => onChange(all.join() || undefined)} />
    );
  }
  if (choices.length) {
    const optional = control.default === null && value !== undefined;
    return (
      <Select
        {...shared}
        w="9.5rem"
        data={choices}
        value={current || null}
        allowDeselect={false}
        clearable={optional}
        onChange={(choice) => onChange(choice ?? undefined)}
      />
    );
  }
  return <Typed control={control} current={current} scale={sliderScale(control, range)} onChange={onChange} />;
}

interface TypedProps extends Pick<Props, "control" | "onChange"> {
  current: string;
  scale?: SliderScale;
}

/** Text or a number, sent when the user has finished: on Enter, on leaving, or on letting go of the slider. */
function Typed({ control, current, scale, onChange }: TypedProps) {
  const id = useId();
  const [draft, setDraft] = useState<string>();
  const valid = !draft?.trim() || accepts(control, draft);
  const send = (text = draft) => {
    if (text === undefined || (text.trim() && !accepts(control, text))) return;
    setDraft(undefined);
    onChange(text.trim() || undefined);
  };
  return (
    <Input.Wrapper id={id} label={control.title} size="xs" error={!valid && ruleOf(control)}>
      <Group gap="xs" wrap="nowrap">
        {scale && (
          <Slider
            w="7.5rem"
            size="sm"
            {...scale}
            label={null}
            thumbLabel={`${control.title} slider`}
            value={Number(valid ? (draft ?? current) : current)}
            onChange={(number) => setDraft(String(number))}
            onChangeEnd={(number) => send(String(number))}
          />
        )}
        <TextInput
          id={id}
          size="xs"
          w={control.type === "string" || control.is_list ? "11rem" : "5rem"}
          placeholder="default"
          value={draft ?? current}
          error={!valid}
          onChange={(event) => setDraft(event.currentTarget.value)}
          onBlur={() => send()}
          onKeyDown={(event) => event.key === "Enter" && send()}
        />
      </Group>
    </Input.Wrapper>
  );
}
