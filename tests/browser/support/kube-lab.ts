import { execFile } from "node:child_process";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { given } from "./processes.ts";

const LAB = resolve("../labs/kube");

const run = async (program: string, args: string[], env?: NodeJS.ProcessEnv) =>
  (await promisify(execFile)(program, args, { env })).stdout;

/** A real kube-apiserver of a test's own, with kubectl as the witness and as Pixie's operator. */
export class KubeLab {
  private constructor(
    private readonly state: string,
    private readonly port: string,
  ) {}

  /** It has no Vizier CRD yet. */
  static async start(dir: string): Promise<KubeLab> {
    const port = (await run("python3", ["../../scripts/free_ports.py", "4"])).trim();
    const lab = new KubeLab(join(dir, "kube"), port);
    await lab.script("up", "--crd", "none", "--cache", given("QUARTERDECK_TEST_KUBE"));
    return lab;
  }

  stop() {
    return this.script("down");
  }

  connection(name: string, user: "admin" | "readonly"): string {
    const file = JSON.stringify(join(this.state, `${user}.kubeconfig`));
    return `[connections.${name}]\nprovider = "kubernetes"\nkubeconfig = ${file}\n`;
  }

  /** `line` is split at spaces, and `more` is not. */
  kubectl(line: string, ...more: string[]): Promise<string> {
    const env = { HOME: this.state, KUBECONFIG: join(this.state, "admin.kubeconfig") };
    return run(
      join(given("QUARTERDECK_TEST_KUBE"), "k8s-1.34/bin/kubectl"),
      [...line.split(" "), ...more],
      env,
    );
  }

  /** Null if it is not there. */
  async get(what: string) {
    return JSON.parse((await this.kubectl(`get ${what} --ignore-not-found -o json`)) || "null");
  }

  async installOperator() {
    await this.kubectl("create -f", join(LAB, "vizier-crd.yaml"), "-f", join(LAB, "operator.yaml"));
    const status = { conditions: [{ type: "Ready", status: "True" }] };
    await this.kubectl("patch pod vizier-operator --subresource status -p", JSON.stringify({ status }));
  }

  setSpec(spec: object) {
    return this.kubectl("-n pl patch vizier pixie --type merge -p", JSON.stringify({ spec }));
  }

  setStatus(status: object) {
    return this.kubectl(
      "-n pl patch vizier pixie --type merge --subresource status -p",
      JSON.stringify({ status }),
    );
  }

  private script(name: string, ...args: string[]) {
    return run(join(LAB, name), ["--port", this.port, "--state", this.state, ...args]);
  }
}
