export { RegistryLogins } from './registry-logins';
