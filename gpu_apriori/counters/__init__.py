"""Back ends that answer one question: how many transactions hold each of these candidates?"""
