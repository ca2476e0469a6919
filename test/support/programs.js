/** What the tests and checks run besides the sandbox's servers. `findProgram` gives the path of one. */
export const testPrograms = {
  helm: { name: "helm", condaPackage: "kubernetes-helm=4.2.0" },
  valkey: { name: "valkey-server", condaPackage: "valkey-server=9.1.0" },
  compose: { name: "docker-compose", condaPackage: "docker-compose=5.5.1" },
  actionlint: { name: "actionlint", condaPackage: "actionlint=1.7.12" },
};
