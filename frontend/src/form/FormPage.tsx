import { manualLink } from "@/manual/link";
import { DataSection } from "./DataSection";
import { RunBar } from "./RunBar";
import { inFormWords } from "./values";
import "./form.css";
import { Alert, Button, Grid, Stack } from "@mantine/core";
import { IconBook, IconFlask } from "@tabler/icons-react";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useParams, useSearch } from "@tanstack/react-router";
import { useState } from "react";
import { FIXED, runQuery, runsQuery, useCatalog } from "@/api/queries";
import type { Analysis } from "@/api/types";
import { confirm } from "@/common/dialogs";
import { counted } from "@/common/format";
import { PageHeading, Section } from "@/common/Heading";
import { Loaded } from "@/common/Loaded";
import { Problem } from "@/common/Problem";
import { NotFound } from "@/shell/Fallbacks";
import { type Draft, EMPTY_DRAFT, following, repeating, resembling } from "./draft";
import { Options } from "./Options";
import { PreviewPanel } from "./PreviewPanel";
import { Steps } from "./Steps";
import { type FormState, useForm } from "./useForm";

/**
 * `?again=RUN` starts from all that was entered for that run; `?after=RUN` takes its result as an input; `?like=RUN`
 * takes what it can from a run of another analysis.
 */
export function FormPage() {
  const name = useParams({ strict: false }).analysis;
  const { again, after, like } = useSearch({ strict: false });
  return (
    <Loaded query={useCatalog()}>
      {(catalog) => {
        const analysis = catalog.find((known) => known.name === name);
        const runId = again ?? after ?? like;
        if (!analysis) return <NotFound />;
        if (!runId) return <Form key={name} analysis={analysis} draft={EMPTY_DRAFT} />;
        return <FromRun key={`${name} ${runId}`} analysis={analysis} runId={runId} />;
      }}
    </Loaded>
  );
}

function FromRun({ analysis, runId }: { analysis: Analysis; runId: string }) {
  const search: Record<string, string | undefined> = useSearch({ strict: false });
  // The address moves on before this page is gone.
  const [address] = useState(search);
  const queries = useQueryClient();
  const draft = useQuery({
    ...FIXED,
    queryKey: ["draft", analysis.name, address],
    // A remembered answer may list files that have been deleted since.
    gcTime: 0,
    queryFn: async () => {
      const run = await queries.fetchQuery(runQuery(runId));
      if (!address.again) return address.after ? following(run, analysis) : resembling(run, analysis, address);
      const steps = analysis.then.map(async (step) => {
        const { items } = await queries.fetchQuery(runsQuery({ uses: runId, analysis: [step], limit: 1 }));
        return Promise.all(items.map(({ id }) => queries.fetchQuery(runQuery(id))));
      });
      return repeating(run, analysis, (await Promise.all(steps)).flat());
    },
  });
  return <Loaded query={draft}>{(found) => <Form analysis={analysis} draft={found} />}</Loaded>;
}

function Form({ analysis, draft }: { analysis: Analysis; draft: Draft }) {
  const form = useForm(analysis, draft);
  const [incomplete, setIncomplete] = useState<Record<string, boolean>>({});
  const { preview, shownFault, busy } = form.previewed;
  const objection = form.refusal ?? shownFault ?? form.inheritedFault;
  const fault = objection && inFormWords(objection, analysis.parameters);
  const atField = [...analysis.inputs, ...analysis.parameters].some(({ name }) => name === fault?.field);
  const loose = atField ? undefined : fault;
  const absent = analysis.inputs.filter(({ name, required }) => required && !form.inputs[name]?.length);
  const withPreview = analysis.has_preview && analysis.inputs.length > 0;
  const fromRun = Object.values(form.inputs).some(([source]) => source?.kind === "run");
  const until = fault ? " until the problem is settled" : fromRun ? " until the earlier run has finished" : "";
  const absence = absent.length
    ? "Add your files, and you will see here what was found in them before anything runs."
    : Object.values(form.inputs).some((sources) => sources.length) || fault
      ? `There is nothing to show${until}.`
      : "This analysis runs without files. If you add some, you will see here what was found in them.";

  return (
    <div
      data-form={analysis.name}
      aria-busy={busy || form.example.isPending || form.grids.reopening}
      style={withPreview ? undefined : NARROW}
    >
      <Heading analysis={analysis} form={form} />
      <Grid gap="md">
        <Grid.Col span={{ base: 12, md: withPreview ? 5 : 12 }}>
          <Stack>
            {draft.lost.length > 0 && (
              <Alert
                color="yellow"
                title={`${counted(draft.lost.length, "input")} of the earlier run left out`}
                className="wraps"
              >
                Deleted, or not shared with you: {draft.lost.slice(0, 5).join(", ")}
                {draft.lost.length > 5 && " and others"}.
              </Alert>
            )}
            <DataSection
              analysis={analysis}
              form={form}
              inherited={draft.inputs}
              fault={fault}
              onIncomplete={(slot, is) => setIncomplete((held) => ({ ...held, [slot]: is }))}
            />
            {analysis.parameters.length > 0 && (
              <Section title="Options">
                <Options
                  parameters={analysis.parameters}
                  values={form.values}
                  onChange={form.setValue}
                  preview={preview}
                  fault={fault}
                />
              </Section>
            )}
            <Steps {...form.steps} />
            {!withPreview && loose && <Problem fault={loose} />}
          </Stack>
        </Grid.Col>
        {withPreview && (
          <Grid.Col span={{ base: 12, md: 7 }}>
            <PreviewPanel
              analysis={analysis}
              preview={preview}
              fault={loose}
              retry={form.refusal ? undefined : form.previewed.retry}
              outdated={Boolean(shownFault)}
              busy={busy && !absent.length}
              absence={absence}
              grids={form.grids}
            />
          </Grid.Col>
        )}
      </Grid>
      <RunBar
        form={form}
        fault={fault}
        needs={[...absent, ...form.unset].map(({ title }) => title)}
        uploading={Object.values(incomplete).includes(true)}
      />
    </div>
  );
}

const NARROW = { maxWidth: "50rem", marginInline: "auto" };

function Heading({ analysis, form }: { analysis: Analysis; form: FormState }) {
  const loss = "The example takes the place of the files and options that you have entered. Your files stay stored.";
  const fillIn = () =>
    form.isUsersOwn
      ? confirm("Replace what you entered?", loss, "Replace", form.example.mutateAsync)
      : form.example.mutate();
  return (
    <PageHeading
      eyebrow={analysis.area}
      title={analysis.title}
      description={`${analysis.question} ${analysis.description}`}
      actions={
        <>
          <Button
            variant="default"
            leftSection={<IconFlask size={16} />}
            loading={form.example.isPending}
            onClick={fillIn}
          >
            Fill in the example
          </Button>
          <Button
            variant="default"
            leftSection={<IconBook size={16} />}
            renderRoot={manualLink(`analyses/${analysis.name}`, "_blank")}
          >
            Read the manual
          </Button>
        </>
      }
    />
  );
}
