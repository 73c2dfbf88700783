/** On what Berth makes in an engine or a cluster. Later versions find their sandboxes by these. */
export const LABEL = {
  installation: 'berth.installation',
  sandbox: 'berth.sandbox',
  scope: 'berth.scope',
  /** A hash of a container's whole configuration. */
  version: 'berth.version',
  /** On a service's container, and on the volumes that only its image asks for: its name. */
  service: 'berth.service',
  runtime: 'berth.runtime',
  /** On an image that was built for a project: the installation's id. */
  projectImage: 'berth.project-image',
};
