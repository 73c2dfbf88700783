// What a sandbox reaches for, on loopback addresses other than the one that a sandbox keeps for itself.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request as httpRequest, type ServerResponse } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, isIP } from 'node:net';
import { basename, join } from 'node:path';
import type { Duplex } from 'node:stream';
import { splice } from '@/lib/executor/tunnels';
import { runBackend } from './git-servers';
import { listen } from './listen';
import { createRepository, type Files } from './repository';

export interface Site {
  host: string;
  port: number;
  url: string;
  requests: IncomingMessage[];
  close(): void;
}

/** Plain HTTP. `/echo` answers with the request's body, `/endless` never finishes, and the rest greets. */
export async function startSite(host: string): Promise<Site> {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    if (request.url === '/echo') request.pipe(response);
    else if (request.url === '/endless') response.write('and so on\n');
    else response.end(`hello from ${host}\n`);
  });
  const port = await listen(server, host);
  return {
    host,
    port,
    url: `http://${host}:${port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}

export interface PackageHost {
  host: string;
  url: string;
  gitUrl: string;
  /** The private authority's certificate and, as such files sometimes have it, its key. */
  authorityFile: string;
  close(): void;
}

const WHEEL = 'greeting-1.0-py3-none-any.whl';

/** An npm registry at `/npm/`, a Python index at `/simple/` and a git host, over HTTPS. Each has a `greeting`. */
export async function startPackageHost(parent: string, host: string): Promise<PackageHost> {
  const { authorityFile, ...tls } = issueCertificate(parent, host);
  const server = createHttpsServer(tls);
  const url = `https://${host}:${await listen(server, host)}`;

  const manifest = { name: 'greeting', version: '1.0.0' };
  const tarball = pack(parent, 'tgz', {
    'package/package.json': JSON.stringify(manifest),
    'package/index.js': 'console.log("hello from npm");',
  });
  const shasum = createHash('sha1').update(tarball).digest('hex');
  const versions = { '1.0.0': { ...manifest, dist: { tarball: `${url}/greeting.tgz`, shasum } } };
  const pages: Record<string, [type: string, body: string | Buffer]> = {
    '/hello': ['text/plain', 'hello from curl\n'],
    '/npm/greeting': [
      'application/json',
      JSON.stringify({ ...manifest, 'dist-tags': { latest: '1.0.0' }, versions }),
    ],
    '/greeting.tgz': ['application/gzip', tarball],
    '/simple/greeting/': ['text/html', `<!DOCTYPE html><a href="/${WHEEL}">${WHEEL}</a>`],
    [`/${WHEEL}`]: [
      'application/zip',
      pack(parent, 'zip', {
        'greeting.py': 'print("hello from pip")\n',
        'greeting-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n',
        'greeting-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
        'greeting-1.0.dist-info/RECORD': 'greeting.py,,\n',
      }),
    ],
  };
  const gitPath = `/${basename(createRepository(parent, { greeting: 'hello from git\n' }).path)}`;
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    const page = pages[request.url ?? ''];
    if (page) response.setHeader('content-type', page[0]).end(page[1]);
    else if (request.url?.startsWith(gitPath)) void runBackend(parent, request, response);
    else response.writeHead(404).end();
  });
  return {
    host,
    url,
    gitUrl: url + gitPath,
    authorityFile,
    close: () => server.close().closeAllConnections(),
  };
}

function pack(parent: string, format: 'tgz' | 'zip', files: Files): Buffer {
  const repository = createRepository(parent, files);
  repository.git('archive', `--output=packed.${format}`, 'HEAD');
  return readFileSync(join(repository.path, `packed.${format}`));
}

export function issueCertificate(
  parent: string,
  host: string,
): { key: string; cert: string; authorityFile: string } {
  const cwd = mkdtempSync(join(parent, 'authority-'));
  const read = (name: string): string => readFileSync(join(cwd, name), 'utf8');
  const issue = (name: string, options: string): void => {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=${name}`;
    execFileSync('openssl', `${request} -keyout ${name}.key -out ${name} ${options}`.split(' '), {
      cwd,
      stdio: 'pipe',
    });
  };
  issue('authority', '-addext keyUsage=critical,keyCertSign');
  issue(
    'host',
    `-CA authority -CAkey authority.key -addext basicConstraints=CA:FALSE -addext subjectAltName=${isIP(host) ? 'IP' : 'DNS'}:${host}`,
  );
  const authorityFile = join(cwd, 'both.pem');
  writeFileSync(authorityFile, read('authority') + read('authority.key'));
  return { key: read('host.key'), cert: read('host'), authorityFile };
}

export interface CompanyProxy {
  /** With its login. */
  url: string;
  /** The method and target of each request that had the login. */
  requests: string[];
  close(): void;
}

/** Whatever it is asked for, it connects only to `host`, at the port that was named. */
export async function startCompanyProxy(host: string, password: string): Promise<CompanyProxy> {
  const requests: string[] = [];
  const admits = ({ method, url, headers }: IncomingMessage): boolean =>
    headers['proxy-authorization'] === `Basic ${btoa(`berth:${password}`)}` &&
    requests.push(`${method} ${url}`) > 0;

  const server = createServer((request, response) => {
    if (!admits(request)) return void response.writeHead(407).end();
    const { port, pathname: path } = new URL(request.url ?? '');
    request.pipe(
      httpRequest({ host, port, path, method: request.method }, (answer) => answer.pipe(response)),
    );
  });
  server.on('connect', (request, client) => {
    if (!admits(request)) return void client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    splice<Duplex>(client, connect(Number(request.url?.split(':').at(-1)), host));
  });
  const url = `http://berth:${encodeURIComponent(password)}@127.0.0.1:${await listen(server)}`;
  return { url, requests, close: () => server.close().closeAllConnections() };
}
