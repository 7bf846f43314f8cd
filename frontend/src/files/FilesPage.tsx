import { Button, Modal, Paper, Stack } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconTrash } from "@tabler/icons-react";
import { Link } from "@tanstack/react-router";
import { useSyncExternalStore } from "react";
import type { Project } from "@/api/types";
import { PageHeading } from "@/common/Heading";
import { canEdit, useWorkspace } from "@/shell/workspace";
import { Dropzone, Transfers } from "./Dropzone";
import { FileList } from "./FileList";
import { ImportBrowser } from "./ImportBrowser";
import { Quota } from "./Quota";
import { UnfinishedUploads } from "./UnfinishedUploads";
import { busyUploaders, type Uploader } from "./uploader";
import { useUploader } from "./useUploader";

export function FilesPage() {
  const { project } = useWorkspace();
  const uploader = useUploader();
  const busy = useSyncExternalStore(busyUploaders.subscribe, busyUploaders.get);
  return (
    <>
      <PageHeading
        eyebrow={project.name}
        title="Files"
        description={
          project.kind === "library"
            ? "Genomes, annotations and references that everyone can use. Every form offers them under Stored files."
            : "Upload a file once. Every form offers it under Stored files."
        }
        actions={
          <>
            <Quota />
            <Button component={Link} to="/trash" variant="default" leftSection={<IconTrash size={16} />}>
              Trash
            </Button>
          </>
        }
      />
      <Paper p="md" key={project.id}>
        <Stack>
          {canEdit(project) && <Adding project={project} uploader={uploader} />}
          {busy.map(
            (other) => (other !== uploader || !canEdit(project)) && <Transfers key={other.id} uploader={other} />,
          )}
          {!busy.length && <UnfinishedUploads uploader={uploader} />}
          <FileList project={project} />
        </Stack>
      </Paper>
    </>
  );
}

function Adding({ project, uploader }: { project: Project; uploader: Uploader }) {
  const { me } = useWorkspace();
  const [importing, { open, close }] = useDisclosure();
  const importButton = me.can_import && (
    <Button size="compact-xs" variant="subtle" onClick={open}>
      Import from the server
    </Button>
  );
  return (
    <>
      <Dropzone uploader={uploader} project={project.id} label="Files" many roomy actions={importButton} />
      <Modal opened={importing} onClose={close} title="Import from the server" size="46rem">
        <ImportBrowser project={project.id} onImported={close} />
      </Modal>
    </>
  );
}
