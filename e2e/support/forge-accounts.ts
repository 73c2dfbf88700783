/** For `startGitea`: its built-in SSH server, on loopback. */
export const giteaWithSsh = (port: number): string => `
[server]
DISABLE_SSH = false
START_SSH_SERVER = true
SSH_DOMAIN = 127.0.0.1
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = ${port}
`;
