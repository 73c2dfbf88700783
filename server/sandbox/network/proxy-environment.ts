import { HOME } from '@/lib/executor/operation';
import { JAVA_OPTIONS, READS_PROFILE } from '@/lib/executor/shell-settings';
import { AUTHORITIES_PATH, JAVA_AUTHORITIES_PATH } from './authorities';

/** On the sandbox's loopback. Below the ports that the kernel hands out, and no development server's default. */
export const PROXY_PORT = 28_128;

const PROXY = `http://127.0.0.1:${PROXY_PORT}`;
const OWN_HOSTS = ['localhost', '127.0.0.1', '::1', '0.0.0.0', 'berth'];
/** The usual limits of 15 to 60 seconds, even with retries, leave a person too little time to answer. */
const WAIT_SECONDS = 120;

const TRUST_VARIABLES = [
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'NODE_EXTRA_CA_CERTS',
  'PIP_CERT',
  'REQUESTS_CA_BUNDLE',
  'CARGO_HTTP_CAINFO',
];

/** What steers a command's programs to the proxy. */
export function proxyEnvironment({
  ownAuthorities,
  services = [],
}: {
  ownAuthorities: boolean;
  services?: string[];
}): Record<string, string> {
  const direct = [...OWN_HOSTS, ...services];
  return {
    ...READS_PROFILE,
    HTTP_PROXY: PROXY,
    HTTPS_PROXY: PROXY,
    NO_PROXY: direct.join(),
    http_proxy: PROXY,
    https_proxy: PROXY,
    no_proxy: direct.join(),
    NODE_USE_ENV_PROXY: '1',
    // Yarn 2 and later ignore the usual names.
    YARN_HTTP_PROXY: PROXY,
    YARN_HTTPS_PROXY: PROXY,
    [JAVA_OPTIONS]: javaOptions(direct, ownAuthorities),
    PIP_DEFAULT_TIMEOUT: `${WAIT_SECONDS}`,
    UV_HTTP_TIMEOUT: `${WAIT_SECONDS}`,
    CARGO_HTTP_TIMEOUT: `${WAIT_SECONDS}`,
    ...(ownAuthorities && Object.fromEntries(TRUST_VARIABLES.map((name) => [name, AUTHORITIES_PATH]))),
  };
}

/** Every JVM takes them, and so Maven, Gradle and their wrappers. */
function javaOptions(direct: string[], ownAuthorities: boolean): string {
  const properties = {
    'http.proxyHost': '127.0.0.1',
    'http.proxyPort': PROXY_PORT,
    'https.proxyHost': '127.0.0.1',
    'https.proxyPort': PROXY_PORT,
    'http.nonProxyHosts': direct.map((host) => (host.includes(':') ? `[${host}]` : host)).join('|'),
    // Maven 3.9 ignores the others without it.
    'aether.connector.http.useSystemProperties': true,
    // Java goes by /etc/passwd, where a project's image may give the user another home, which is read-only.
    'user.home': HOME,
    ...(ownAuthorities && { 'javax.net.ssl.trustStore': JAVA_AUTHORITIES_PATH }),
  };
  return Object.entries(properties)
    .map(([name, value]) => `-D${name}=${value}`)
    .join(' ');
}
