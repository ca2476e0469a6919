/** What tests run besides the sandbox's servers. `npm test` installs them; `findProgram` gives a path. */
export const testPrograms = {
  helm: { name: "helm", condaPackage: "kubernetes-helm=4.2.0" },
};
