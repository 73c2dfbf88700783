// What Berth asks of an image whose recipe is not its own.
import { SandboxError } from './sandbox';

const REQUIRED = ['bash', 'git'];

export const IMAGE_NEEDS =
  'An image needs glibc, libstdc++, bash and git, so Alpine and distroless ones do not work.';

/** A script for the image's `sh`. */
export const FIND_REQUIRED = `for program in ${REQUIRED.join(' ')}; do command -v $program >/dev/null && echo has-$program; done`;

/** Takes what `FIND_REQUIRED` printed. */
export function refuseUnfitImage(output: string): void {
  const missing = REQUIRED.filter((program) => !output.includes(`has-${program}`));
  if (missing.length > 0)
    throw new SandboxError(`The image has no ${missing.join(' and no ')}. ${IMAGE_NEEDS}`);
}
