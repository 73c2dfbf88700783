CREATE TABLE `private_images` (
	`id` text PRIMARY KEY NOT NULL,
	`repository` text NOT NULL,
	`project_id` text NOT NULL,
	`image_id` text
);
--> statement-breakpoint
CREATE TABLE `registry_logins` (
	`project_id` text NOT NULL,
	`registry` text NOT NULL,
	`username` text NOT NULL,
	`sealed_password` text NOT NULL,
	`saved_at` text NOT NULL,
	PRIMARY KEY(`project_id`, `registry`),
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
