// Real git hosts on loopback: `git http-backend` behind a token, and OpenSSH's server behind a key.
import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { listen } from './listen';
import type { Repository } from './repository';

export interface HttpGitHost {
  port: number;
  urlOf(repository: Repository): string;
  /** The `user:password` of each request, or '' where there was none. */
  logins: string[];
  /** Answers in git's place while it is set. */
  override?: (request: IncomingMessage, response: ServerResponse) => void;
  /** Asked in turn before git is. One that takes the request gives true. */
  services: Service[];
  close(): void;
}

export type Service = (request: IncomingMessage, response: ServerResponse) => boolean;

export interface Certificate {
  key: string;
  cert: string;
  file: string;
}

/** Self-signed. */
export function createCertificate(parent: string, name = 'IP:127.0.0.1'): Certificate {
  const cwd = mkdtempSync(join(parent, 'certificate-'));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert';
  const subject = `-subj /CN=test -addext subjectAltName=${name}`;
  execFileSync('openssl', `${request} ${subject}`.split(' '), { cwd, stdio: 'pipe' });
  const file = join(cwd, 'cert');
  return { key: readFileSync(join(cwd, 'key'), 'utf8'), cert: readFileSync(file, 'utf8'), file };
}

export async function runBackend(
  root: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [path, query] = (request.url ?? '').split('?');
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    // It takes pushes only from someone who has signed in.
    REMOTE_USER: 'tests',
    GIT_PROTOCOL: request.headers['git-protocol']?.toString(),
    REQUEST_METHOD: request.method,
    // Forges name a repository after its owner.
    PATH_INFO: path?.replace(/^\/team\//, '/'),
    QUERY_STRING: query,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  request.pipe(backend.stdin).on('error', () => {});
  const output = await buffer(backend.stdout);
  const split = output.indexOf('\r\n\r\n');
  const head = output.toString('latin1', 0, split);
  response.writeHead(Number(/^Status: (\d+)/m.exec(head)?.[1] ?? 200), {
    'content-type': /^Content-Type: (.+)/m.exec(head)?.[1] ?? 'text/plain',
  });
  response.end(output.subarray(split + 4));
}

/** Serves the repositories in `root` to any user name with this token. */
export async function startHttpGitHost(root: string, token: string, tls?: Certificate): Promise<HttpGitHost> {
  const server = tls ? createHttpsServer(tls) : createHttpServer();
  const port = await listen(server);
  const host: HttpGitHost = {
    port,
    urlOf: ({ path }) => `${tls ? 'https' : 'http'}://127.0.0.1:${port}/${basename(path)}`,
    logins: [],
    services: [],
    close: () => server.close().closeAllConnections(),
  };
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    const login = Buffer.from(
      request.headers.authorization?.slice('Basic '.length) ?? '',
      'base64',
    ).toString();
    host.logins.push(login);
    if (host.services.some((serve) => serve(request, response))) return;
    if (host.override) host.override(request, response);
    else if (login.endsWith(`:${token}`)) void runBackend(root, request, response);
    else response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  });
  return host;
}

export interface SshGitHost {
  port: number;
  urlOf(repository: Repository): string;
  authorize(publicKey: string): void;
  replaceHostKey(): void;
  /** Has `git-lfs-authenticate` give this answer. */
  offerLfs(link: { href: string; header: Record<string, string> }): void;
  close(): void;
}

export async function startSshGitHost(parent: string): Promise<SshGitHost> {
  const folder = mkdtempSync(join(parent, 'sshd-'));
  const hostKey = join(folder, 'host-key');
  const authorizedKeys = join(folder, 'authorized-keys');
  const { uid, username } = userInfo();
  // Started by root, sshd needs the empty folder that its service would have made.
  if (uid === 0) mkdirSync('/run/sshd', { recursive: true });

  function replaceHostKey(): void {
    rmSync(hostKey, { force: true });
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', hostKey]);
  }
  replaceHostKey();

  const lfsAnswer = join(folder, 'lfs-answer');
  const options = [
    `AuthorizedKeysFile=${authorizedKeys}`,
    'StrictModes=no',
    'PasswordAuthentication=no',
    `ForceCommand=case "$SSH_ORIGINAL_COMMAND" in "git-lfs-authenticate '/"*"' "*load) cat ${lfsAnswer};; *) git-shell -c "$SSH_ORIGINAL_COMMAND";; esac`,
  ].flatMap((option) => ['-o', option]);
  const server = createServer((socket) => {
    const args = ['-i', '-e', '-f', '/dev/null', '-h', hostKey, ...options];
    const sshd = spawn('/usr/sbin/sshd', args, { env: {}, stdio: ['pipe', 'pipe', 'ignore'] });
    socket
      .on('error', () => {})
      .pipe(sshd.stdin)
      .on('error', () => {});
    sshd.stdout.pipe(socket);
  });
  const port = await listen(server);

  return {
    port,
    urlOf: ({ path }) => `ssh://${username}@127.0.0.1:${port}${path}`,
    authorize: (publicKey) => writeFileSync(authorizedKeys, `restrict ${publicKey}\n`, { flag: 'a' }),
    replaceHostKey,
    offerLfs: (link) => writeFileSync(lfsAnswer, JSON.stringify(link)),
    close: () => server.close(),
  };
}
