import { STATE_FOLDER } from '@/lib/executor/operation';

/** On the sandbox's loopback. Below the ports that the kernel hands out, and no development server's default. */
export const PROXY_PORT = 28_128;
export const AUTHORITIES_PATH = `${STATE_FOLDER}/authorities.pem`;

const PROXY = `http://127.0.0.1:${PROXY_PORT}`;
const OWN_HOSTS = 'localhost,127.0.0.1,::1,0.0.0.0,berth';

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
  const direct = [OWN_HOSTS, ...services].join(',');
  return {
    HTTP_PROXY: PROXY,
    HTTPS_PROXY: PROXY,
    NO_PROXY: direct,
    http_proxy: PROXY,
    https_proxy: PROXY,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: '1',
    // Its usual 15 seconds, even with retries, leave a person too little time to answer.
    PIP_DEFAULT_TIMEOUT: '120',
    ...(ownAuthorities && Object.fromEntries(TRUST_VARIABLES.map((name) => [name, AUTHORITIES_PATH]))),
  };
}
