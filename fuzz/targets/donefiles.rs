#![no_main]

joblens_fuzz::target!(donefiles, mutate::text);
