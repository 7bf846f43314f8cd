import { Button, Group, Progress, Stack, Text } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { type ReactNode, useRef } from "react";
import { useDropzone } from "react-dropzone";
import { counted, sizeText, valueText } from "@/common/format";
import { announceFailure, Problem } from "@/common/Problem";
import { relativeName } from "./upload";
import type { Uploader } from "./uploader";
import { useUploadState } from "./useUploader";

interface Props {
  uploader: Uploader;
  project: string;
  /** What the files are for. */
  label: string;
  many: boolean;
  /** A larger target, for the files that the page is mainly about. */
  roomy: boolean;
  /** Further ways to add files. */
  actions?: ReactNode;
  /** What has been added so far. */
  children?: ReactNode;
}

export function Dropzone({ uploader, project, label, many, roomy, actions, children }: Props) {
  const folderInput = useRef<HTMLInputElement>(null);
  const add = (given: File[]) => {
    // Hidden files are the desktop's or a tool's, never data.
    const files = given.filter((file) => !/(^|\/)\./.test(relativeName(file)));
    if (!files.length) announceFailure(`${label} got no file: the folder is empty, or its files are hidden.`);
    else if (!many && files.length > 1) announceFailure(`${label} takes one file, but ${files.length} were given.`);
    else uploader.add(files, project);
  };
  const zone = useDropzone({ onDrop: add, onError: announceFailure, noClick: true, noKeyboard: true, noPaste: true });
  const link = { size: "compact-xs", variant: "subtle" };
  return (
    <Stack {...zone.getRootProps()} gap="xs" className="dropzone" data-active={zone.isDragActive || undefined}>
      <input {...zone.getInputProps()} style={undefined} hidden multiple={many} data-files />
      {children}
      <Transfers uploader={uploader} />
      <Group gap={2} justify="center" py={roomy && !children ? "md" : 0}>
        <IconUpload size={16} color="var(--mantine-color-dimmed)" />
        <Text size="xs" c="dimmed" mx={4}>
          {many ? "Drop files or folders, or" : "Drop a file, or"}
        </Text>
        <Button {...link} onClick={zone.open}>
          {many ? "Choose files" : "Choose a file"}
        </Button>
        {many && (
          <Button {...link} onClick={() => folderInput.current?.click()}>
            Choose a folder
          </Button>
        )}
        {actions}
      </Group>
      {many && (
        <input
          ref={folderInput}
          type="file"
          hidden
          data-folder
          {...{ webkitdirectory: "" }}
          onChange={({ currentTarget: input }) => {
            add([...(input.files ?? [])]);
            input.value = "";
          }}
        />
      )}
    </Stack>
  );
}

export function Transfers({ uploader }: { uploader: Uploader }) {
  const { files, finished, bytes, sent, failures } = useUploadState(uploader, (state) => state);
  const [first] = failures;
  return (
    <>
      {files > 0 && (
        <div data-uploading>
          <Group justify="space-between" mb={4}>
            <Text size="xs">
              Uploading {files > 1 && `${valueText(Math.min(finished + 1, files))} of ${counted(files, "file")} · `}
              {sizeText(sent)} of {sizeText(bytes)}
            </Text>
            <Button size="compact-xs" variant="subtle" onClick={uploader.cancel}>
              Cancel upload
            </Button>
          </Group>
          <Progress value={(100 * sent) / (bytes || 1)} aria-label="Upload progress" />
        </div>
      )}
      {first && (
        <Problem
          title={`${counted(failures.length, "file")} did not arrive`}
          fault={{ ...first.fault, source: relativeName(first.file) }}
        >
          <Group gap="xs" mt="xs">
            <Button size="compact-sm" variant="default" onClick={uploader.retry}>
              Try again
            </Button>
            <Button size="compact-sm" variant="default" onClick={uploader.dismiss}>
              Go on without
            </Button>
          </Group>
        </Problem>
      )}
    </>
  );
}
