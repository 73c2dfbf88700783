// Images are data URLs. In an <img> an SVG runs and loads nothing, and opened in a tab it has none of Berth's origin.
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useMemo } from 'react';
import { routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { imageTypeOf } from '@/components/platform/workspace/file-kinds';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { isWithin, parentOf } from '@/components/platform/workspace/workspace-paths';

const MAX_IMAGE_MB = 20;

export type Image = { url: string; bytes: number };

export function svgImage(text: string): Image {
  const url = `data:image/svg+xml,${encodeURIComponent(text.toWellFormed())}`;
  return { url, bytes: new Blob([text]).size };
}

function imageOf(bytes: Blob, type: string | undefined): Promise<Image> {
  if (bytes.size > MAX_IMAGE_MB * 2 ** 20) throw new Error(`It is over ${MAX_IMAGE_MB} MB.`);
  const reader = new FileReader();
  return new Promise((resolve, reject) => {
    reader.onload = () =>
      typeof reader.result === 'string' && resolve({ url: reader.result, bytes: bytes.size });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([bytes], { type }));
  });
}

/** An image in the workspace, which follows its file. */
export function useImage(path: string): UseQueryResult<Image> {
  const { sessionId, files } = useWorkspace();
  const image = useQuery({
    queryKey: routeKey('/sessions/{id}/file', { id: sessionId, query: { path } }),
    queryFn: async () => imageOf(await files.bytes(path), imageTypeOf(path)),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  useFileChanges(
    useMemo(() => [parentOf(path)], [path]),
    (changed) => changed.some((other) => isWithin(path, other)) && void image.refetch(),
  );
  return image;
}
