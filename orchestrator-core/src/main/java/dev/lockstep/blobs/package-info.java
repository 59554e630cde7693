/**
 * Stores and moves blobs: pieces of bulk data, each known by its SHA-256. {@link dev.lockstep.blobs.BlobStore} is the
 * interface of every back end. Nothing here knows of files, jobs or ZooKeeper.
 */
@NullMarked
package dev.lockstep.blobs;

import org.jspecify.annotations.NullMarked;
