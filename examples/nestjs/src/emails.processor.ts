import { Processor, WorkerHost } from "@nestjs/bullmq";
import type { Job } from "bullmq";

import type { Welcome } from "./sign-up.service.js";

@Processor("emails")
export class EmailsProcessor extends WorkerHost {
  async process(job: Job<Welcome>): Promise<void> {
    console.log(`welcomed ${job.data.address}`);
  }
}
