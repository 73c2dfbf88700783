/** A container beside a sandbox. It shares the sandbox's network namespace, so it has loopback and nothing else. */
export interface ServiceSpec {
  name: string;
  /** Other names that it goes by: its `container_name`, `hostname` and network aliases. */
  aliases: string[];
  image: string;
  env: Record<string, string>;
  entrypoint?: string[];
  command?: string[];
  user?: string;
  workingDir?: string;
  /** It listens on `target`. A `published` port that differs is forwarded there. */
  ports: { target: number; published: number }[];
  /** `test` is a program and its arguments. `none` turns the image's own check off. */
  healthcheck?:
    | { test: string[]; intervalMs: number; timeoutMs: number; retries: number; startPeriodMs: number }
    | 'none';
  dependsOn: { name: string; until: 'started' | 'healthy' | 'completed' }[];
  /** Services that name one volume share it. */
  volumes: { name: string; target: string; readOnly: boolean }[];
  tmpfs: string[];
  /** Copies of the default branch's files, each with its absolute path in the container. */
  files: { target: string; content: Uint8Array; executable: boolean }[];
}
