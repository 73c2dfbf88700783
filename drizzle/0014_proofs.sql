CREATE TABLE `proof_base_results` (
	`project_id` text NOT NULL,
	`commit` text NOT NULL,
	`recipe` text NOT NULL,
	`passed` text NOT NULL,
	`created_at` text NOT NULL,
	PRIMARY KEY(`project_id`, `commit`, `recipe`),
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `proof_sandboxes` (
	`id` text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE `proofs` (
	`number` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`session_id` text NOT NULL,
	`project_id` text NOT NULL,
	`commit` text NOT NULL,
	`shared` text NOT NULL,
	`base_tip` text,
	`branch` text,
	`cause` text NOT NULL,
	`person` text NOT NULL,
	`uncommitted` integer NOT NULL,
	`checks` text NOT NULL,
	`status` text NOT NULL,
	`attempts` integer DEFAULT 0 NOT NULL,
	`held_at_seq` integer,
	`report_due` integer DEFAULT false NOT NULL,
	`created_at` text NOT NULL,
	`ended_at` text,
	`result` text NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `proofs_id_unique` ON `proofs` (`id`);--> statement-breakpoint
CREATE INDEX `proofs_by_session` ON `proofs` (`session_id`);--> statement-breakpoint
CREATE INDEX `proofs_by_commit` ON `proofs` (`project_id`,`commit`);--> statement-breakpoint
CREATE INDEX `proofs_by_branch` ON `proofs` (`project_id`,`branch`);--> statement-breakpoint
CREATE TABLE `proof_readied_pulls` (
	`session_id` text PRIMARY KEY NOT NULL,
	`number` integer NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
