"""Features of small pictures: edges and textures, pooled on a grid."""
